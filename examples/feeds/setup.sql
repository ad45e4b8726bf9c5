INSERT INTO data_type (name) VALUES ('counts');
INSERT INTO science_tool (name, wrapper) VALUES ('total', 'archive.py:total');
INSERT INTO analysis_type (name, science_tool, starts_on, window_s)
  VALUES ('ten_seconds', 'total', 'data', 10);
INSERT INTO analysis_type_input (analysis_type, data_type) VALUES ('ten_seconds', 'counts');
