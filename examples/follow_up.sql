-- Search one Fermi GBM detector for 20 s on each side of every real alert.
INSERT INTO data_type (name) VALUES ('gbm_n5');
INSERT INTO analysis_type (name, science_tool, starts_on, parameters)
  VALUES ('prompt', 'rate_search', 'alert', '{"emin_kev": 50, "emax_kev": 300}');
INSERT INTO analysis_type_input (analysis_type, data_type) VALUES ('prompt', 'gbm_n5');
INSERT INTO analysis_type_window (analysis_type, start_s, stop_s) VALUES ('prompt', -20, 20);
