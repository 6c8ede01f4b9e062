# Both papers' experiments. Each run is one `shapelab` command on an ordinary config, and is
# repeated only when its config, the bundled data or the code that computes it has changed.

RESULTS ?= results
JOBS ?= -1
SHAPELAB := $(BIN)/shapelab
CODE := $(shell find shapelab -name '*.py' -not -path 'shapelab/report/*') $(wildcard data/*.csv)

LATTICE := wbc abalone auto_mpg car
SURFACES := bowl logarithms
MOLECULES := molecules_partition molecules_phase molecules_all
CONDITIONAL := conditional_balanced conditional_unbalanced
# SARCOS and the rental listings cannot be bundled. They join in once they are in downloads/.
APPENDIX_B := wine
APPENDIX_B += $(if $(wildcard downloads/sarcos_inv_test.mat),sarcos)
APPENDIX_B += $(if $(wildcard downloads/apartments_for_rent_classified_10K.xlsx),rentals)

runs = $(1:%=$(RESULTS)/runs/%/run.json)
report = $(SHAPELAB) report $(patsubst %/run.json,%,$^) --out

COMMAND := train
$(call runs,$(MOLECULES)): COMMAND := sweep

ifdef QUICK
MOLECULES := molecules_partition
$(call runs,$(LATTICE) $(SURFACES)): SETTINGS := evaluation.folds=2 data.max_rows=400
$(call runs,$(APPENDIX_B)): SETTINGS := data.max_rows=400
$(call runs,$(MOLECULES)): SETTINGS := data.max_rows=150 stability.repeats=3 tsne.rows=100 \
	'sweep.penalty=[1,3]' model.n_universal_rounds=10 model.n_specific_rounds=10
$(call runs,$(CONDITIONAL)): SETTINGS := recovery.repeats=3
endif

$(RESULTS)/runs/%/run.json: configs/%.yaml $(CODE) | install
	$(SHAPELAB) $(COMMAND) $< --out $(@D) --jobs $(JOBS) $(addprefix --set ,$(SETTINGS))

TABLES := lattice-table-3 lattice-table-4 lattice-surfaces bouts-comparison bouts-table-2 \
	bouts-table-3 bouts-table-4 bouts-table-5 bouts-appendix-b bouts-appendix-h
.PHONY: reproduce reproduce-quick $(TABLES)

lattice-table-3 lattice-table-4: $(call runs,$(LATTICE))
lattice-surfaces: $(call runs,$(SURFACES))
bouts-comparison bouts-table-2 bouts-table-3 bouts-table-4 bouts-table-5: $(call runs,$(MOLECULES))
bouts-appendix-b: $(call runs,$(APPENDIX_B))
bouts-appendix-h: $(call runs,$(CONDITIONAL))
$(TABLES):
	$(report) $(RESULTS)/reports/$@

reproduce: $(call runs,$(LATTICE) $(SURFACES) $(MOLECULES) $(APPENDIX_B) $(CONDITIONAL))
	$(report) $(RESULTS)

# Every kind of experiment on a few rows. It shows that they run; its figures mean nothing.
reproduce-quick:
	$(MAKE) reproduce QUICK=1 RESULTS=$(RESULTS)/quick
