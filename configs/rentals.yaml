# Apartment rents, a task for each of the ten largest states, as in the BoUTS paper's Appendix B.
# Credit: Apartment for Rent Classified, UCI Machine Learning Repository, data set 555 (CC BY 4.0).
#
# The data is not bundled. Download it from https://archive.ics.uci.edu/dataset/555 and unpack the
# 10K file to the path below, or name your copy:
#   shapelab train rentals --set data.path=/full/path/to/apartments_for_rent_classified_10K.csv
# This config was checked on an .xlsx copy of that file, not on the original text. The paper does
# not say whether it used the 10K or the 100K file.
data:
  path: ../downloads/apartments_for_rent_classified_10K.csv
  encoding: latin-1
  target: price
  task_column: state
  largest_tasks: 10
  # price_display is the target again. The rest are ids, times, city names and free text.
  drop: [price_display, id, time, cityname, title, body, address]
  flags: [amenities, pets_allowed, category, currency, fee, has_photo, price_type, source]
  log: [price, square_feet]
  drop_incomplete: true # our reading of the paper's "incorrectly formatted rows"
model:
  kind: bouts
  # The penalty of the paper's Table 3, whose smallest tasks are about as small as these. At 10,
  # one feature is universal, which leaves nothing to compare.
  penalty: 2.5
baselines: [dirty_lasso]
seed: 0
