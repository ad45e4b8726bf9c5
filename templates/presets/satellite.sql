-- A gamma-ray satellite, after AGILE. Its data come late, in one chunk per ground contact.
-- docs/tutorial-satellite.md explains it.

INSERT INTO observatory (name) VALUES ('satellite');
INSERT INTO instrument (name, observatory, fov_radius_deg) VALUES
  ('calorimeter', 'satellite', NULL),
  ('anticoincidence', 'satellite', NULL),
  ('imager', 'satellite', 10);
-- Data are late only after two missed contacts.
INSERT INTO data_type (name, instrument, late_after_s) VALUES
  ('calorimeter', 'calorimeter', 14400),
  ('ratemeter_top', 'anticoincidence', 14400),
  ('ratemeter_side', 'anticoincidence', 14400),
  ('imager', 'imager', 14400);

-- The archive searches read each contact as it comes. Ratemeters have spikes, so both must agree.
INSERT INTO analysis_type (name, science_tool, starts_on, windowing, lookback_s, parameters) VALUES
  ('archive_calorimeter', 'rate_search', 'data', 'flexible', 120, '{"min_timescale_s": 0.016}'),
  ('archive_ratemeters', 'rate_search', 'data', 'flexible', 300,
    '{"min_timescale_s": 1.024, "max_timescale_s": 16.384, "min_detectors": 2}');

-- The alert searches go first. Those that are partial do not wait for the next contact.
INSERT INTO analysis_type
  (name, science_tool, starts_on, priority, `partial`, `position`, grid_nside, bin_s, parameters)
VALUES
  ('alert_calorimeter', 'rate_search', 'alert', 30, TRUE, 'none', NULL, NULL,
    '{"min_timescale_s": 0.016}'),
  ('alert_ratemeters', 'rate_search', 'alert', 30, TRUE, 'none', NULL, NULL,
    '{"min_timescale_s": 1.024, "max_timescale_s": 16.384, "min_detectors": 2}'),
  ('imager_map', 'significance_map', 'alert', 20, TRUE, 'none', NULL, NULL,
    '{"emin_tev": 1e-4, "max_offset_deg": 10, "pixel_deg": 0.15, "radius_deg": 0.6,
      "exclusion_deg": 1.2, "ring_inner_deg": 2, "ring_width_deg": 2}'),
  ('imager_grid', 'onoff', 'alert', 10, FALSE, 'grid', 64, NULL,
    '{"radius_deg": 0.9, "exclusion_deg": 2}'),
  ('imager_bins', 'onoff', 'alert', 5, FALSE, 'alert', NULL, 10,
    '{"radius_deg": 2, "exclusion_deg": 3}');

INSERT INTO analysis_type_input (analysis_type, data_type) VALUES
  ('archive_calorimeter', 'calorimeter'),
  ('archive_ratemeters', 'ratemeter_top'),
  ('archive_ratemeters', 'ratemeter_side'),
  ('alert_calorimeter', 'calorimeter'),
  ('alert_ratemeters', 'ratemeter_top'),
  ('alert_ratemeters', 'ratemeter_side'),
  ('imager_map', 'imager'),
  ('imager_grid', 'imager'),
  ('imager_bins', 'imager');

INSERT INTO analysis_type_window (analysis_type, start_s, stop_s) VALUES
  ('alert_calorimeter', -50, 50),
  ('alert_ratemeters', -150, 150),
  ('imager_map', -2, 10),
  ('imager_map', -2, 100),
  ('imager_map', -2, 1000),
  ('imager_grid', -2, 10),
  ('imager_grid', -2, 100),
  ('imager_bins', -100, 900);

-- A type with no filter follows every real, external alert. The map, which needs no position,
-- also follows what the archive searches find, and so locates it.
INSERT INTO analysis_type_filter (analysis_type, detected_by) VALUES
  ('imager_map', NULL),
  ('imager_map', 'archive_calorimeter'),
  ('imager_map', 'archive_ratemeters');

INSERT INTO analysis_type (name, science_tool, starts_on) VALUES
  ('imager_grid_map', 'merge_map', 'analyses'),
  ('imager_light_curve', 'merge_light_curve', 'analyses');
INSERT INTO analysis_type_parent (analysis_type, parent) VALUES
  ('imager_grid_map', 'imager_grid'),
  ('imager_light_curve', 'imager_bins');
