# Both papers' experiments. Each run is one `shapelab` command on an ordinary config, and is
# repeated only when its config, its data or the code that computes it has changed.

RESULTS ?= results
JOBS ?= -1
SHAPELAB := $(BIN)/shapelab
CODE := $(shell find shapelab -name '*.py' -not -path 'shapelab/report/*') $(wildcard data/*.csv)

# These cannot be bundled. Each joins in once it is in downloads/, by the first name that exists.
SARCOS := $(firstword $(wildcard downloads/sarcos_inv.mat downloads/sarcos_inv_test.mat))
RENTALS := $(firstword $(wildcard $(addprefix downloads/apartments_for_rent_classified_10K,.csv .xlsx)))

LATTICE := wbc abalone auto_mpg car
SURFACES := bowl logarithms
MOLECULES := molecules_partition molecules_phase molecules_all
APPENDIX_B := wine $(if $(SARCOS),sarcos) $(if $(RENTALS),rentals)
APPENDIX_H := conditional_balanced conditional_unbalanced

# A partial run has a run.json too, so a file of make's own marks those that have finished.
runs = $(1:%=$(RESULTS)/runs/%/.finished)
report = $(SHAPELAB) report $(patsubst %/.finished,%,$^) --out

COMMAND := train
SETTINGS :=
$(call runs,$(MOLECULES)): COMMAND := sweep
$(call runs,sarcos): SETTINGS := data.path=../$(SARCOS)
$(call runs,sarcos): $(SARCOS)
$(call runs,rentals): SETTINGS := data.path=../$(RENTALS)
$(call runs,rentals): $(RENTALS)

ifdef QUICK
LATTICE := auto_mpg
SURFACES := bowl
MOLECULES := molecules_partition
APPENDIX_B := wine
APPENDIX_H := conditional_unbalanced
$(call runs,$(LATTICE) $(SURFACES)): SETTINGS := evaluation.folds=2 evaluation.bootstrap=2
$(call runs,$(APPENDIX_B)): SETTINGS := data.max_rows=400
$(call runs,$(MOLECULES)): SETTINGS := data.max_rows=80 stability.repeats=3 tsne.rows=50 \
	'data.features=[MolWt,TPSA,MolMR,HallKierAlpha,NumHDonors,NumHAcceptors,RingCount,Chi1]' \
	'sweep.penalty=[1,3]' model.n_universal_rounds=10 model.n_specific_rounds=10
$(call runs,$(APPENDIX_H)): SETTINGS := recovery.repeats=3
endif

$(RESULTS)/runs/%/.finished: configs/%.yaml $(CODE) | install
	$(SHAPELAB) $(COMMAND) $< --out $(@D) --jobs $(JOBS) $(addprefix --set ,$(SETTINGS))
	@touch $@

TABLES := lattice-table-3 lattice-table-4 lattice-surfaces bouts-comparison bouts-table-2 \
	bouts-table-3 bouts-table-4 bouts-table-5 bouts-appendix-b bouts-appendix-h
.PHONY: reproduce reproduce-quick $(TABLES)

lattice-table-3 lattice-table-4: $(call runs,$(LATTICE))
lattice-surfaces: $(call runs,$(SURFACES))
bouts-comparison bouts-table-2 bouts-table-3 bouts-table-4 bouts-table-5: $(call runs,$(MOLECULES))
bouts-appendix-b: $(call runs,$(APPENDIX_B))
bouts-appendix-h: $(call runs,$(APPENDIX_H))
$(TABLES):
	$(report) $(RESULTS)/reports/$@

# The part of the report that is committed. It is a copy, because `shapelab report` will not
# replace files that a clone brought with it.
MOLECULE_TABLES := ablation methods features refits_r2 stability_universal stability_single_task \
	stability_tests clusters target_correlations
KEPT_TABLES := data accuracy tasks universal_features recovery run_times \
	$(LATTICE:%=%-differences) $(APPENDIX_B:%=%-equal_universal) \
	$(foreach run,$(MOLECULES),$(addprefix $(run)-,$(MOLECULE_TABLES)))
KEPT_FIGURES := accuracy auto_mpg-curves $(SURFACES:%=%-surfaces) \
	$(addprefix $(lastword $(MOLECULES))-,ablation methods stability)

reproduce: $(call runs,$(LATTICE) $(SURFACES) $(APPENDIX_B) $(APPENDIX_H) $(MOLECULES))
	$(report) $(RESULTS)/reports/all
	@mkdir -p $(RESULTS)/tables $(RESULTS)/figures
	@cp $(KEPT_TABLES:%=$(RESULTS)/reports/all/tables/%.md) $(RESULTS)/tables
	@cp $(KEPT_FIGURES:%=$(RESULTS)/reports/all/figures/%.png) $(RESULTS)/figures
	@echo "The main tables and figures are copied to $(RESULTS)/tables and $(RESULTS)/figures."

# One experiment of each kind on a few rows. It shows that they run; its figures mean nothing.
# On so little data, workers would take longer to start than to finish, so whole runs share the cores.
reproduce-quick: | install
	$(MAKE) --jobs=2 --output-sync --old-file=install reproduce QUICK=1 JOBS=1 RESULTS=$(RESULTS)/quick
