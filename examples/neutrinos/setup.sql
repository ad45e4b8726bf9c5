INSERT INTO data_type (name) VALUES ('tracks');

-- Search each minute of data.
INSERT INTO science_tool (name, wrapper) VALUES ('multiplet', 'multiplet.py');
INSERT INTO analysis_type (name, science_tool, starts_on, window_s, parameters)
  VALUES ('search', 'multiplet', 'data', 60, '{"least": 3}');
INSERT INTO analysis_type_input (analysis_type, data_type) VALUES ('search', 'tracks');

-- Look 30 s either side of what the search finds, and of other observatories' alerts.
INSERT INTO science_tool (name, command)
  VALUES ('hardest', 'hardest.sh {{ tstart }} {{ tstop }} {{ files }}');
INSERT INTO analysis_type (name, science_tool, starts_on) VALUES ('follow_up', 'hardest', 'alert');
INSERT INTO analysis_type_input (analysis_type, data_type) VALUES ('follow_up', 'tracks');
INSERT INTO analysis_type_window (analysis_type, start_s, stop_s) VALUES ('follow_up', -30, 30);
INSERT INTO analysis_type_filter (analysis_type, detected_by)
  VALUES ('follow_up', 'search'), ('follow_up', NULL);

-- When an observation is complete, draw its searches as a light curve.
INSERT INTO analysis_type (name, science_tool, starts_on, windowing, parameters)
  VALUES ('curve', 'merge_light_curve', 'analyses', 'observation', '{"value": "tracks"}');
INSERT INTO analysis_type_parent (analysis_type, parent) VALUES ('curve', 'search');
