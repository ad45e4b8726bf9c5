-- A Cherenkov observatory, after CTA's science alert generation: 8 sub-arrays observe at once.
-- docs/tutorial-cherenkov.md explains it.

INSERT INTO observatory (name, latitude_deg, longitude_deg, height_m)
  VALUES ('cherenkov', -24.7, -70.4, 2150);
INSERT INTO instrument (name, observatory, fov_radius_deg) VALUES
  ('sub-array-1', 'cherenkov', 4), ('sub-array-2', 'cherenkov', 4),
  ('sub-array-3', 'cherenkov', 4), ('sub-array-4', 'cherenkov', 4),
  ('sub-array-5', 'cherenkov', 4), ('sub-array-6', 'cherenkov', 4),
  ('sub-array-7', 'cherenkov', 4), ('sub-array-8', 'cherenkov', 4);

-- One data type serves them all: each has its own observation, and observations never mix.
INSERT INTO data_type (name) VALUES ('events');

-- Blind searches of each field. The shortest goes first, and suspends the others if it must.
-- It runs 2,880 times an hour, so it is coarser, draws nothing and asks for more than 5 sigma.
INSERT INTO analysis_type (name, science_tool, starts_on, priority, window_s, parameters) VALUES
  ('search_10s', 'significance_map', 'data', 40, 10,
    '{"threshold_sigma": 5.5, "pixel_deg": 0.04, "plot": "never"}'),
  ('search_100s', 'significance_map', 'data', 30, 100, '{"plot": "never"}'),
  ('search_10min', 'significance_map', 'data', 20, 600, '{}'),
  ('search_30min', 'significance_map', 'data', 10, 1800, '{}');

-- The target's flux every 100 s, and its light curve when the observation is over.
INSERT INTO analysis_type (name, science_tool, starts_on, window_s, `position`)
  VALUES ('target_flux', 'onoff', 'data', 100, 'target');
INSERT INTO analysis_type (name, science_tool, starts_on, windowing)
  VALUES ('target_light_curve', 'merge_light_curve', 'analyses', 'observation');
INSERT INTO analysis_type_parent (analysis_type, parent)
  VALUES ('target_light_curve', 'target_flux');

-- Another observatory's well-located alert, in whichever sub-arrays hold its position.
INSERT INTO analysis_type (name, science_tool, starts_on, priority, `partial`, `position`, max_wait_s)
  VALUES ('alert_flux', 'onoff', 'alert', 35, TRUE, 'alert', 3600);
INSERT INTO analysis_type_window (analysis_type, start_s, stop_s)
  VALUES ('alert_flux', 0, 100), ('alert_flux', 0, 1800);
INSERT INTO analysis_type_filter (analysis_type, max_error_deg) VALUES ('alert_flux', 0.1);

INSERT INTO analysis_type_input (analysis_type, data_type) VALUES
  ('search_10s', 'events'), ('search_100s', 'events'),
  ('search_10min', 'events'), ('search_30min', 'events'),
  ('target_flux', 'events'), ('alert_flux', 'events');
