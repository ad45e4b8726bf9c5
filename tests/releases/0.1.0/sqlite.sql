BEGIN TRANSACTION;
CREATE TABLE account (
	name VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	role VARCHAR(16) COLLATE "NOCASE" NOT NULL, 
	password_hash TEXT, 
	PRIMARY KEY (name), 
	CONSTRAINT "account.name is empty or too long" CHECK (TRIM(name) <> '' AND SUBSTR(name, 129) = ''), 
	CONSTRAINT "account.role is not one of its choices" CHECK (role IN ('viewer', 'operator'))
);
INSERT INTO "account" VALUES('operator','operator','$argon2id$v=19$m=65536,t=3,p=4$lws+M/tjpoU+q+izCBVIAQ$vFM4hQnwuXIJIMgea3Zy7ads0omYJK28FPZfmVZIfNA');
CREATE TABLE account_token (
	digest VARCHAR(64) COLLATE "NOCASE" NOT NULL, 
	account VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	kind VARCHAR(16) COLLATE "NOCASE" NOT NULL, 
	expires_us BIGINT, 
	PRIMARY KEY (digest), 
	CONSTRAINT "account_token.kind is not one of its choices" CHECK (kind IN ('session', 'api', 'link')), 
	FOREIGN KEY(account) REFERENCES account (name) ON DELETE CASCADE
);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE analysis (
	id INTEGER NOT NULL, 
	analysis_type VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	state VARCHAR(16) COLLATE "NOCASE" NOT NULL, 
	is_current BOOLEAN DEFAULT 1 NOT NULL, 
	event_id INTEGER, 
	trigger_id VARCHAR(128) COLLATE "NOCASE", 
	observation VARCHAR(128) COLLATE "NOCASE", 
	start_us BIGINT NOT NULL, 
	stop_us BIGINT NOT NULL, 
	source_name VARCHAR(128) COLLATE "NOCASE", 
	ra_deg DOUBLE, 
	dec_deg DOUBLE, 
	emin DOUBLE, 
	emax DOUBLE, 
	partial BOOLEAN DEFAULT 0 NOT NULL, 
	origin VARCHAR(16) COLLATE "NOCASE" DEFAULT 'live' NOT NULL, 
	result_values TEXT, 
	outcome VARCHAR(16) COLLATE "NOCASE", 
	significance DOUBLE, 
	post_trials_significance DOUBLE, 
	flux_upper_limit DOUBLE, 
	lists_limits INTEGER, 
	reason TEXT, 
	cause VARCHAR(16) COLLATE "NOCASE", 
	priority INTEGER NOT NULL, 
	queue VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	attempts INTEGER DEFAULT 0 NOT NULL, 
	losses INTEGER DEFAULT 0 NOT NULL, 
	job_id INTEGER, 
	recipe VARCHAR(32) COLLATE "NOCASE", 
	input_set_id INTEGER, 
	input_digest VARCHAR(32) COLLATE "NOCASE", 
	predecessor_id INTEGER, 
	superseded_by INTEGER, 
	scope VARCHAR(32) COLLATE "NOCASE" NOT NULL, 
	anchor INTEGER NOT NULL, 
	part VARCHAR(224) COLLATE "NOCASE" NOT NULL, 
	window_start_us BIGINT NOT NULL, 
	window_stop_us BIGINT NOT NULL, 
	overdue BOOLEAN DEFAULT 0 NOT NULL, 
	due_us BIGINT, 
	created_us BIGINT NOT NULL, 
	ready_us BIGINT, 
	ended_us BIGINT, 
	PRIMARY KEY (id), 
	CONSTRAINT "analysis.state is not one of its choices" CHECK (state IN ('pending', 'runnable', 'queued', 'running', 'suspended', 'succeeded', 'failed', 'cancelled', 'no_data')), 
	CONSTRAINT "analysis.is_current must be TRUE or FALSE" CHECK (is_current IN (0, 1)), 
	CONSTRAINT "analysis.partial must be TRUE or FALSE" CHECK (partial IN (0, 1)), 
	CONSTRAINT "analysis.origin is not one of its choices" CHECK (origin IN ('live', 'backfill', 'replay', 'injected', 'drill')), 
	CONSTRAINT "analysis.cause is not one of its choices" CHECK (cause IN ('operator', 'disabled', 'retracted', 'superseded', 'parent')), 
	CONSTRAINT "analysis.overdue must be TRUE or FALSE" CHECK (overdue IN (0, 1))
);
INSERT INTO "analysis" VALUES(1,'command','succeeded',1,1,'burst-1',NULL,1893456050000000,1893456050000000,NULL,NULL,NULL,NULL,NULL,0,'live','{"ran": true}','unstated',NULL,NULL,NULL,0,NULL,NULL,0,'default',1,0,1,'9f75361dcfba0cf1824bf1c9b4fb536d',NULL,'af29e417b287180c74cf669a0e6a3388',NULL,NULL,'event 1',0,'000000/',1893456050000000,1893456050000000,0,NULL,1798899803616648,1798899803616648,1798899803686937);
INSERT INTO "analysis" VALUES(2,'faulty','failed',1,1,'burst-1',NULL,1893456050000000,1893456050000000,NULL,NULL,NULL,NULL,NULL,0,'live',NULL,NULL,NULL,NULL,NULL,NULL,'ValueError: as asked',NULL,0,'default',1,0,2,'844bb719a2faef86845a763baf03170d',NULL,'af29e417b287180c74cf669a0e6a3388',NULL,NULL,'event 1',0,'000000/',1893456050000000,1893456050000000,0,NULL,1798899803616648,1798899803616648,1798899803703049);
INSERT INTO "analysis" VALUES(3,'prompt','succeeded',1,1,'burst-1',NULL,1893456045000000,1893456055000000,NULL,83.6,22.0,NULL,NULL,0,'live','{"rows": 6}','unstated',NULL,NULL,NULL,0,NULL,NULL,0,'default',1,0,3,'2bd270a8e34e4c12bb1503429c8188e6',2,'85067c976181d72a6c2059ba6703945b',NULL,NULL,'event 1',-5000000,'000000/',1893456045000000,1893456055000000,0,NULL,1798899803616648,1798899803626487,1798899803703049);
INSERT INTO "analysis" VALUES(4,'minutes','succeeded',1,NULL,NULL,'night',1893456000000000,1893456060000000,NULL,NULL,NULL,NULL,NULL,0,'live','{"rows": 6}','unstated',NULL,NULL,NULL,0,NULL,NULL,0,'default',1,0,4,'2bd270a8e34e4c12bb1503429c8188e6',1,'c794c74a52701c6c4bbd40238186ecda',NULL,NULL,'observation 1',1893456000000000,'000000/',1893456000000000,1893456060000000,0,NULL,1798899803626487,1798899803626487,1798899803703049);
INSERT INTO "analysis" VALUES(5,'minutes','pending',1,NULL,NULL,'night',1893456060000000,1893456120000000,NULL,NULL,NULL,NULL,NULL,0,'live',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,'default',0,0,NULL,NULL,NULL,NULL,NULL,NULL,'observation 1',1893456060000000,'000000/',1893456060000000,1893456120000000,0,4893456120000000,1798899803626487,NULL,NULL);
INSERT INTO "analysis" VALUES(6,'sum','succeeded',1,NULL,NULL,'night',1893456000000000,1893456060000000,NULL,NULL,NULL,NULL,NULL,0,'live','{"rows": 6}','unstated',NULL,NULL,NULL,0,NULL,NULL,0,'default',1,0,5,'2bd270a8e34e4c12bb1503429c8188e6',3,'2c580c28a5d54990024ba827cc3724e6',NULL,NULL,'observation 1',1893456000000000,'000000/',1893456000000000,1893456060000000,0,NULL,1798899803626487,1798899803703049,1798899803720465);
INSERT INTO "analysis" VALUES(7,'sum','pending',1,NULL,NULL,'night',1893456060000000,1893456120000000,NULL,NULL,NULL,NULL,NULL,0,'live',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,'default',0,0,NULL,NULL,NULL,NULL,NULL,NULL,'observation 1',1893456060000000,'000000/',1893456060000000,1893456120000000,0,4893456120000000,1798899803626487,NULL,NULL);
CREATE TABLE analysis_type (
	name VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	science_tool VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	starts_on VARCHAR(16) COLLATE "NOCASE" NOT NULL, 
	enabled BOOLEAN DEFAULT 1 NOT NULL, 
	priority INTEGER DEFAULT 0 NOT NULL, 
	queue VARCHAR(128) COLLATE "NOCASE", 
	windowing VARCHAR(16) COLLATE "NOCASE", 
	window_s DOUBLE, 
	step_s DOUBLE, 
	bin_s DOUBLE, 
	lookback_s DOUBLE DEFAULT 0 NOT NULL, 
	partial BOOLEAN DEFAULT 0 NOT NULL, 
	position VARCHAR(16) COLLATE "NOCASE" DEFAULT 'none' NOT NULL, 
	grid_nside INTEGER, 
	mode VARCHAR(128) COLLATE "NOCASE", 
	parameters TEXT, 
	template TEXT, 
	timeout_s DOUBLE, 
	max_attempts INTEGER DEFAULT 3 NOT NULL, 
	max_wait_s DOUBLE, 
	PRIMARY KEY (name), 
	CONSTRAINT "analysis_type: fixed windows need window_s" CHECK (windowing <> 'fixed' OR window_s IS NOT NULL), 
	CONSTRAINT "analysis_type: a grid needs grid_nside" CHECK (`position` <> 'grid' OR grid_nside IS NOT NULL), 
	CONSTRAINT "analysis_type.grid_nside must be a power of two" CHECK ((grid_nside & (grid_nside - 1)) = 0), 
	CONSTRAINT "analysis_type.name is empty or too long" CHECK (TRIM(name) <> '' AND SUBSTR(name, 129) = ''), 
	CONSTRAINT "analysis_type.starts_on is not one of its choices" CHECK (starts_on IN ('data', 'alert', 'analyses')), 
	CONSTRAINT "analysis_type.enabled must be TRUE or FALSE" CHECK (enabled IN (0, 1)), 
	CONSTRAINT "analysis_type.priority must be -1e+09 to 1e+09" CHECK (priority BETWEEN -1000000000 AND 1000000000), 
	CONSTRAINT "analysis_type.queue is empty or too long" CHECK (TRIM(queue) <> '' AND SUBSTR(queue, 129) = ''), 
	CONSTRAINT "analysis_type.windowing is not one of its choices" CHECK (windowing IN ('fixed', 'flexible', 'cumulative', 'observation')), 
	CONSTRAINT "analysis_type.window_s must be 1e-06 to 1e+10" CHECK (window_s BETWEEN 1e-06 AND 10000000000.0), 
	CONSTRAINT "analysis_type.step_s must be 1e-06 to 1e+10" CHECK (step_s BETWEEN 1e-06 AND 10000000000.0), 
	CONSTRAINT "analysis_type.bin_s must be 1e-06 to 1e+10" CHECK (bin_s BETWEEN 1e-06 AND 10000000000.0), 
	CONSTRAINT "analysis_type.lookback_s must be 0 to 1e+10" CHECK (lookback_s BETWEEN 0 AND 10000000000.0), 
	CONSTRAINT "analysis_type.partial must be TRUE or FALSE" CHECK (partial IN (0, 1)), 
	CONSTRAINT "analysis_type.position is not one of its choices" CHECK (position IN ('none', 'target', 'pointing', 'sources', 'alert', 'grid')), 
	CONSTRAINT "analysis_type.grid_nside must be 1 to 1.04858e+06" CHECK (grid_nside BETWEEN 1 AND 1048576), 
	CONSTRAINT "analysis_type.mode is empty or too long" CHECK (TRIM(mode) <> '' AND SUBSTR(mode, 129) = ''), 
	CONSTRAINT "analysis_type.parameters is not valid JSON" CHECK (parameters IS NULL OR JSON_VALID(parameters)), 
	CONSTRAINT "analysis_type.timeout_s must be 1e-06 to 1e+10" CHECK (timeout_s BETWEEN 1e-06 AND 10000000000.0), 
	CONSTRAINT "analysis_type.max_attempts must be 1 to 1000" CHECK (max_attempts BETWEEN 1 AND 1000), 
	CONSTRAINT "analysis_type.max_wait_s must be 0 to 1e+10" CHECK (max_wait_s BETWEEN 0 AND 10000000000.0), 
	FOREIGN KEY(science_tool) REFERENCES science_tool (name), 
	CONSTRAINT "analysis_type takes text, not bytes" CHECK ('blob' NOT IN (typeof(name), typeof(science_tool), typeof(starts_on), typeof(queue), typeof(windowing), typeof(position), typeof(mode), typeof(parameters), typeof(template)))
);
INSERT INTO "analysis_type" VALUES('minutes','count','data',1,0,NULL,NULL,60.0,NULL,NULL,0.0,0,'none',NULL,NULL,NULL,NULL,NULL,3,3000000000.0);
INSERT INTO "analysis_type" VALUES('prompt','count','alert',1,0,NULL,NULL,NULL,NULL,NULL,0.0,0,'alert',NULL,NULL,NULL,NULL,NULL,3,3000000000.0);
INSERT INTO "analysis_type" VALUES('faulty','count','alert',1,0,NULL,NULL,NULL,NULL,NULL,0.0,0,'none',NULL,NULL,'{"fail": true, "note": "é & <b>"}',NULL,NULL,3,3000000000.0);
INSERT INTO "analysis_type" VALUES('command','shell','alert',1,0,NULL,NULL,NULL,NULL,NULL,0.0,0,'none',NULL,NULL,NULL,NULL,NULL,3,3000000000.0);
INSERT INTO "analysis_type" VALUES('sum','count','analyses',1,0,NULL,NULL,NULL,NULL,NULL,0.0,0,'none',NULL,NULL,NULL,NULL,NULL,3,3000000000.0);
CREATE TABLE analysis_type_energy (
	analysis_type VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	emin DOUBLE NOT NULL, 
	emax DOUBLE NOT NULL, 
	PRIMARY KEY (analysis_type, emin, emax), 
	CONSTRAINT "analysis_type_energy.emax must be above emin" CHECK (emax > emin), 
	CONSTRAINT "analysis_type_energy.emin must be 0 to 1e+30" CHECK (emin BETWEEN 0 AND 1e+30), 
	CONSTRAINT "analysis_type_energy.emax must be 0 to 1e+30" CHECK (emax BETWEEN 0 AND 1e+30), 
	FOREIGN KEY(analysis_type) REFERENCES analysis_type (name) ON DELETE CASCADE, 
	CONSTRAINT "analysis_type_energy takes text, not bytes" CHECK ('blob' NOT IN (typeof(analysis_type)))
);
CREATE TABLE analysis_type_filter (
	id INTEGER NOT NULL, 
	analysis_type VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	instrument VARCHAR(128) COLLATE "NOCASE", 
	notice_type VARCHAR(128) COLLATE "NOCASE", 
	role VARCHAR(128) COLLATE "NOCASE", 
	max_error_deg DOUBLE, 
	max_far_hz DOUBLE, 
	detected_by VARCHAR(128) COLLATE "NOCASE", 
	PRIMARY KEY (id), 
	CONSTRAINT "analysis_type_filter.instrument is empty or too long" CHECK (TRIM(instrument) <> '' AND SUBSTR(instrument, 129) = ''), 
	CONSTRAINT "analysis_type_filter.notice_type is empty or too long" CHECK (TRIM(notice_type) <> '' AND SUBSTR(notice_type, 129) = ''), 
	CONSTRAINT "analysis_type_filter.role is empty or too long" CHECK (TRIM(role) <> '' AND SUBSTR(role, 129) = ''), 
	CONSTRAINT "analysis_type_filter.max_error_deg must be 0 to 360" CHECK (max_error_deg BETWEEN 0 AND 360), 
	CONSTRAINT "analysis_type_filter.max_far_hz must be 0 to 1e+30" CHECK (max_far_hz BETWEEN 0 AND 1e+30), 
	CONSTRAINT "analysis_type_filter.detected_by is empty or too long" CHECK (TRIM(detected_by) <> '' AND SUBSTR(detected_by, 129) = ''), 
	FOREIGN KEY(analysis_type) REFERENCES analysis_type (name) ON DELETE CASCADE, 
	CONSTRAINT "analysis_type_filter takes text, not bytes" CHECK ('blob' NOT IN (typeof(analysis_type), typeof(instrument), typeof(notice_type), typeof(role), typeof(detected_by)))
);
CREATE TABLE analysis_type_forward (
	analysis_type VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	pipeline VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	PRIMARY KEY (analysis_type, pipeline), 
	CONSTRAINT "analysis_type_forward.pipeline is empty or too long" CHECK (TRIM(pipeline) <> '' AND SUBSTR(pipeline, 129) = ''), 
	FOREIGN KEY(analysis_type) REFERENCES analysis_type (name) ON DELETE CASCADE, 
	CONSTRAINT "analysis_type_forward takes text, not bytes" CHECK ('blob' NOT IN (typeof(analysis_type), typeof(pipeline)))
);
CREATE TABLE analysis_type_input (
	analysis_type VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	data_type VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	PRIMARY KEY (analysis_type, data_type), 
	FOREIGN KEY(analysis_type) REFERENCES analysis_type (name) ON DELETE CASCADE, 
	FOREIGN KEY(data_type) REFERENCES data_type (name), 
	CONSTRAINT "analysis_type_input takes text, not bytes" CHECK ('blob' NOT IN (typeof(analysis_type), typeof(data_type)))
);
INSERT INTO "analysis_type_input" VALUES('minutes','counts');
INSERT INTO "analysis_type_input" VALUES('prompt','counts');
CREATE TABLE analysis_type_parent (
	analysis_type VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	parent VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	PRIMARY KEY (analysis_type, parent), 
	FOREIGN KEY(analysis_type) REFERENCES analysis_type (name) ON DELETE CASCADE, 
	FOREIGN KEY(parent) REFERENCES analysis_type (name), 
	CONSTRAINT "analysis_type_parent takes text, not bytes" CHECK ('blob' NOT IN (typeof(analysis_type), typeof(parent)))
);
INSERT INTO "analysis_type_parent" VALUES('sum','minutes');
CREATE TABLE analysis_type_source (
	analysis_type VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	name VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	ra_deg DOUBLE NOT NULL, 
	dec_deg DOUBLE NOT NULL, 
	PRIMARY KEY (analysis_type, name), 
	CONSTRAINT "analysis_type_source.name is empty or too long" CHECK (TRIM(name) <> '' AND SUBSTR(name, 129) = ''), 
	CONSTRAINT "analysis_type_source.ra_deg must be 0 to 360" CHECK (ra_deg BETWEEN 0 AND 360), 
	CONSTRAINT "analysis_type_source.dec_deg must be -90 to 90" CHECK (dec_deg BETWEEN -90 AND 90), 
	FOREIGN KEY(analysis_type) REFERENCES analysis_type (name) ON DELETE CASCADE, 
	CONSTRAINT "analysis_type_source takes text, not bytes" CHECK ('blob' NOT IN (typeof(analysis_type), typeof(name)))
);
CREATE TABLE analysis_type_window (
	analysis_type VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	start_s DOUBLE NOT NULL, 
	stop_s DOUBLE NOT NULL, 
	PRIMARY KEY (analysis_type, start_s, stop_s), 
	CONSTRAINT "analysis_type_window.stop_s must be after start_s" CHECK (stop_s > start_s), 
	CONSTRAINT "analysis_type_window.start_s must be -1e+10 to 1e+10" CHECK (start_s BETWEEN -10000000000.0 AND 10000000000.0), 
	CONSTRAINT "analysis_type_window.stop_s must be -1e+10 to 1e+10" CHECK (stop_s BETWEEN -10000000000.0 AND 10000000000.0), 
	FOREIGN KEY(analysis_type) REFERENCES analysis_type (name) ON DELETE CASCADE, 
	CONSTRAINT "analysis_type_window takes text, not bytes" CHECK ('blob' NOT IN (typeof(analysis_type)))
);
INSERT INTO "analysis_type_window" VALUES('prompt',-5.0,5.0);
CREATE TABLE audit (
	id INTEGER NOT NULL, 
	at_us BIGINT NOT NULL, 
	account VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	action TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE backfill (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	analysis_type VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	tstart VARCHAR(64), 
	tstop VARCHAR(64), 
	rerun BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT "backfill.rerun must be TRUE or FALSE" CHECK (rerun IN (0, 1)), 
	FOREIGN KEY(analysis_type) REFERENCES analysis_type (name) ON DELETE CASCADE, 
	CONSTRAINT "backfill takes text, not bytes" CHECK ('blob' NOT IN (typeof(analysis_type), typeof(tstart), typeof(tstop)))
);
CREATE TABLE bad_time (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	tstart VARCHAR(64) NOT NULL, 
	tstop VARCHAR(64) NOT NULL, 
	data_type VARCHAR(128) COLLATE "NOCASE", 
	observation VARCHAR(128) COLLATE "NOCASE", 
	reason TEXT, 
	CONSTRAINT "bad_time.observation is empty or too long" CHECK (TRIM(observation) <> '' AND SUBSTR(observation, 129) = ''), 
	FOREIGN KEY(data_type) REFERENCES data_type (name), 
	CONSTRAINT "bad_time takes text, not bytes" CHECK ('blob' NOT IN (typeof(tstart), typeof(tstop), typeof(data_type), typeof(observation), typeof(reason)))
);
CREATE TABLE circular (
	event_id INTEGER NOT NULL, 
	kind VARCHAR(16) COLLATE "NOCASE" NOT NULL, 
	subject TEXT NOT NULL, 
	body TEXT NOT NULL, 
	basis VARCHAR(64) COLLATE "NOCASE" NOT NULL, 
	edited_by VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	at_us BIGINT NOT NULL, 
	PRIMARY KEY (event_id, kind), 
	CONSTRAINT "circular.kind is not one of its choices" CHECK (kind IN ('detection', 'upper_limit'))
);
CREATE TABLE coverage (
	track_id INTEGER NOT NULL, 
	start_us BIGINT NOT NULL, 
	stop_us BIGINT NOT NULL, 
	uri TEXT, 
	version INTEGER NOT NULL, 
	is_gap BOOLEAN DEFAULT 0 NOT NULL, 
	origin VARCHAR(16) COLLATE "NOCASE" DEFAULT 'live' NOT NULL, 
	notification_id INTEGER NOT NULL, 
	PRIMARY KEY (track_id, start_us), 
	CONSTRAINT "coverage.is_gap must be TRUE or FALSE" CHECK (is_gap IN (0, 1)), 
	CONSTRAINT "coverage.origin is not one of its choices" CHECK (origin IN ('live', 'backfill', 'replay', 'injected', 'drill'))
);
INSERT INTO "coverage" VALUES(1,1893456000000000,1893456090000000,'early.txt',0,0,'live',1);
CREATE TABLE data_notification (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	data_type VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	tstart VARCHAR(64) NOT NULL, 
	tstop VARCHAR(64) NOT NULL, 
	uri TEXT, 
	observation VARCHAR(128) COLLATE "NOCASE", 
	version INTEGER DEFAULT 0 NOT NULL, 
	is_gap BOOLEAN DEFAULT 0 NOT NULL, 
	origin VARCHAR(16) COLLATE "NOCASE" DEFAULT 'live' NOT NULL, 
	CONSTRAINT "data_notification.observation is empty or too long" CHECK (TRIM(observation) <> '' AND SUBSTR(observation, 129) = ''), 
	CONSTRAINT "data_notification.version must be -1e+09 to 1e+09" CHECK (version BETWEEN -1000000000 AND 1000000000), 
	CONSTRAINT "data_notification.is_gap must be TRUE or FALSE" CHECK (is_gap IN (0, 1)), 
	CONSTRAINT "data_notification.origin is not one of its choices" CHECK (origin IN ('live', 'backfill', 'replay', 'injected', 'drill')), 
	FOREIGN KEY(data_type) REFERENCES data_type (name), 
	CONSTRAINT "data_notification takes text, not bytes" CHECK ('blob' NOT IN (typeof(data_type), typeof(tstart), typeof(tstop), typeof(uri), typeof(observation), typeof(origin)))
);
INSERT INTO "data_notification" VALUES(1,'counts','2030-01-01T00:00:00','2030-01-01T00:01:30','early.txt','night',0,0,'live');
INSERT INTO "data_notification" VALUES(2,'counts','2030-01-01T00:01:30','2030-01-01T00:02:00','late.txt','night',0,0,'live');
CREATE TABLE data_source (
	name VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	base_uri TEXT, 
	PRIMARY KEY (name), 
	CONSTRAINT "data_source.name is empty or too long" CHECK (TRIM(name) <> '' AND SUBSTR(name, 129) = ''), 
	CONSTRAINT "data_source takes text, not bytes" CHECK ('blob' NOT IN (typeof(name), typeof(base_uri)))
);
CREATE TABLE data_type (
	name VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	instrument VARCHAR(128) COLLATE "NOCASE", 
	data_source VARCHAR(128) COLLATE "NOCASE", 
	late_after_s DOUBLE DEFAULT 600 NOT NULL, 
	PRIMARY KEY (name), 
	CONSTRAINT "data_type.name is empty or too long" CHECK (TRIM(name) <> '' AND SUBSTR(name, 129) = ''), 
	CONSTRAINT "data_type.late_after_s must be 1e-06 to 1e+10" CHECK (late_after_s BETWEEN 1e-06 AND 10000000000.0), 
	FOREIGN KEY(instrument) REFERENCES instrument (name), 
	FOREIGN KEY(data_source) REFERENCES data_source (name), 
	CONSTRAINT "data_type takes text, not bytes" CHECK ('blob' NOT IN (typeof(name), typeof(instrument), typeof(data_source)))
);
INSERT INTO "data_type" VALUES('counts',NULL,NULL,600.0);
CREATE TABLE detection (
	id INTEGER NOT NULL, 
	trigger_id VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	analysis_id INTEGER, 
	detected_by VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	observation VARCHAR(128) COLLATE "NOCASE", 
	role VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	origin VARCHAR(16) COLLATE "NOCASE" DEFAULT 'live' NOT NULL, 
	start_us BIGINT NOT NULL, 
	stop_us BIGINT NOT NULL, 
	ra_deg DOUBLE, 
	dec_deg DOUBLE, 
	error_deg DOUBLE, 
	significance DOUBLE, 
	far_hz DOUBLE, 
	name TEXT, 
	unconfirmed BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT "detection.origin is not one of its choices" CHECK (origin IN ('live', 'backfill', 'replay', 'injected', 'drill')), 
	CONSTRAINT "detection.unconfirmed must be TRUE or FALSE" CHECK (unconfirmed IN (0, 1))
);
INSERT INTO "detection" VALUES(1,'20300101T000050-1',3,'prompt',NULL,'observation','live',1893456050000000,1893456050000000,83.6,22.0,NULL,6.0,NULL,NULL,0);
CREATE TABLE event (
	id INTEGER NOT NULL, 
	trigger_group VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	trigger_id VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	is_test BOOLEAN DEFAULT 0 NOT NULL, 
	instrument VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	role VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	notice_type VARCHAR(128) COLLATE "NOCASE", 
	notices INTEGER NOT NULL, 
	time_us BIGINT, 
	ra_deg DOUBLE, 
	dec_deg DOUBLE, 
	error_deg DOUBLE, 
	radius90_deg DOUBLE, 
	far_hz DOUBLE, 
	skymap_uri TEXT, 
	sky_map_id INTEGER, 
	detected_by VARCHAR(128) COLLATE "NOCASE", 
	origin VARCHAR(16) COLLATE "NOCASE" DEFAULT 'live' NOT NULL, 
	is_retracted BOOLEAN DEFAULT 0 NOT NULL, 
	unconfirmed BOOLEAN DEFAULT 0 NOT NULL, 
	received_us BIGINT NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT event_by_trigger UNIQUE (trigger_id, trigger_group, is_test, origin), 
	CONSTRAINT "event.is_test must be TRUE or FALSE" CHECK (is_test IN (0, 1)), 
	CONSTRAINT "event.origin is not one of its choices" CHECK (origin IN ('live', 'backfill', 'replay', 'injected', 'drill')), 
	CONSTRAINT "event.is_retracted must be TRUE or FALSE" CHECK (is_retracted IN (0, 1)), 
	CONSTRAINT "event.unconfirmed must be TRUE or FALSE" CHECK (unconfirmed IN (0, 1))
);
INSERT INTO "event" VALUES(1,'example.org/monitor','burst-1',0,'example.org/monitor','observation','notice',1,1893456050000000,83.6,22.0,1.0,1.0,NULL,NULL,NULL,NULL,'live',0,0,1798899803616648);
INSERT INTO "event" VALUES(2,'rtapipe','20300101T000050-1',0,'rtapipe','observation','detection',1,1893456050000000,83.6,22.0,NULL,NULL,NULL,NULL,NULL,'prompt','live',0,0,1798899803705484);
CREATE TABLE event_note (
	id INTEGER NOT NULL, 
	event_id INTEGER NOT NULL, 
	at_us BIGINT NOT NULL, 
	account VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	comment TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE feed_file (
	feed VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	path_digest VARCHAR(32) COLLATE "NOCASE" NOT NULL, 
	path TEXT NOT NULL, 
	size INTEGER NOT NULL, 
	modified_ns INTEGER NOT NULL, 
	version INTEGER, 
	failed_us BIGINT, 
	error TEXT, 
	PRIMARY KEY (feed, path_digest)
);
CREATE TABLE heartbeat (
	name VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	at_us BIGINT NOT NULL, 
	detail TEXT NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE inbox (
	id INTEGER NOT NULL, 
	urgency INTEGER NOT NULL, 
	kind VARCHAR(32) COLLATE "NOCASE" NOT NULL, 
	row_id INTEGER, 
	data_type VARCHAR(128) COLLATE "NOCASE", 
	start_hint INTEGER, 
	stop_hint INTEGER, 
	detail TEXT, 
	scope VARCHAR(32) COLLATE "NOCASE", 
	PRIMARY KEY (id)
);
INSERT INTO "inbox" VALUES(1,5,'data_notification',2,'counts',1893456090,1893456120,NULL,NULL);
CREATE TABLE input_set (
	id INTEGER NOT NULL, 
	content TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "input_set" VALUES(1,'{"data": [["counts", "early.txt", 1893456000000000, 1893456060000000, "night", 0]]}');
INSERT INTO "input_set" VALUES(2,'{"data": [["counts", "early.txt", 1893456045000000, 1893456055000000, "night", 0]]}');
INSERT INTO "input_set" VALUES(3,'{"parents": [4]}');
CREATE TABLE instrument (
	name VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	observatory VARCHAR(128) COLLATE "NOCASE", 
	trigger_group VARCHAR(128) COLLATE "NOCASE", 
	fov_radius_deg DOUBLE, 
	PRIMARY KEY (name), 
	CONSTRAINT "instrument.name is empty or too long" CHECK (TRIM(name) <> '' AND SUBSTR(name, 129) = ''), 
	CONSTRAINT "instrument.trigger_group is empty or too long" CHECK (TRIM(trigger_group) <> '' AND SUBSTR(trigger_group, 129) = ''), 
	CONSTRAINT "instrument.fov_radius_deg must be 0 to 180" CHECK (fov_radius_deg BETWEEN 0 AND 180), 
	FOREIGN KEY(observatory) REFERENCES observatory (name), 
	CONSTRAINT "instrument takes text, not bytes" CHECK ('blob' NOT IN (typeof(name), typeof(observatory), typeof(trigger_group)))
);
INSERT INTO "instrument" VALUES('INTEGRAL-SPI-ACS',NULL,NULL,NULL);
INSERT INTO "instrument" VALUES('INTEGRAL-IBIS',NULL,NULL,NULL);
INSERT INTO "instrument" VALUES('Swift-BAT',NULL,'Swift',NULL);
INSERT INTO "instrument" VALUES('Swift-XRT',NULL,'Swift',NULL);
INSERT INTO "instrument" VALUES('Swift-UVOT',NULL,'Swift',NULL);
INSERT INTO "instrument" VALUES('AGILE-MCAL',NULL,NULL,NULL);
INSERT INTO "instrument" VALUES('Fermi-GBM',NULL,NULL,NULL);
INSERT INTO "instrument" VALUES('Fermi-LAT',NULL,NULL,NULL);
INSERT INTO "instrument" VALUES('MAXI-GSC',NULL,NULL,NULL);
INSERT INTO "instrument" VALUES('MOA',NULL,NULL,NULL);
INSERT INTO "instrument" VALUES('SNEWS',NULL,NULL,NULL);
INSERT INTO "instrument" VALUES('LVK',NULL,NULL,NULL);
INSERT INTO "instrument" VALUES('HAWC',NULL,NULL,NULL);
INSERT INTO "instrument" VALUES('IceCube',NULL,NULL,NULL);
INSERT INTO "instrument" VALUES('SVOM-GRM',NULL,'SVOM',NULL);
INSERT INTO "instrument" VALUES('SVOM-ECLAIRs',NULL,'SVOM',NULL);
INSERT INTO "instrument" VALUES('Swift-BAT-GUANO',NULL,NULL,NULL);
INSERT INTO "instrument" VALUES('EP-WXT',NULL,NULL,NULL);
INSERT INTO "instrument" VALUES('CHIME',NULL,NULL,NULL);
INSERT INTO "instrument" VALUES('Super-Kamiokande',NULL,NULL,NULL);
INSERT INTO "instrument" VALUES('SVOM',NULL,NULL,NULL);
INSERT INTO "instrument" VALUES('SVOM-MXT',NULL,'SVOM',NULL);
INSERT INTO "instrument" VALUES('SVOM-VT',NULL,'SVOM',NULL);
INSERT INTO "instrument" VALUES('rtapipe',NULL,NULL,NULL);
INSERT INTO "instrument" VALUES('example.org/monitor',NULL,NULL,NULL);
CREATE TABLE job (
	id INTEGER NOT NULL, 
	analysis_id INTEGER NOT NULL, 
	directory TEXT NOT NULL, 
	recipe VARCHAR(32) COLLATE "NOCASE" NOT NULL, 
	queued_us BIGINT NOT NULL, 
	started_us BIGINT, 
	ended_us BIGINT, 
	ending VARCHAR(16) COLLATE "NOCASE", 
	host VARCHAR(255) COLLATE "NOCASE", 
	slurm_id VARCHAR(64) COLLATE "NOCASE", 
	exit_status INTEGER, 
	cpu_s DOUBLE, 
	peak_memory_mb DOUBLE, 
	tool_version TEXT, 
	error TEXT, 
	traceback TEXT, 
	log TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "job" VALUES(1,1,'0000/1-1','9f75361dcfba0cf1824bf1c9b4fb536d',1798899803616648,1798899803634808,1798899803683199,'exited','node1',NULL,0,0.003152,13.703125,NULL,NULL,NULL,NULL);
INSERT INTO "job" VALUES(2,2,'0000/2-1','844bb719a2faef86845a763baf03170d',1798899803616648,1798899803634837,1798899803688032,'exited','node1',NULL,1,0.005101,13.93359375,'9fbb8a5e31feba32','ValueError: as asked','Traceback (most recent call last):
  File "/srv/rtapipe/count.py", line 5, in run
    raise ValueError("as asked")
ValueError: as asked
','rows: 0
Traceback (most recent call last):
  File "/srv/rtapipe/count.py", line 5, in run
    raise ValueError("as asked")
ValueError: as asked
');
INSERT INTO "job" VALUES(3,3,'0000/3-1','2bd270a8e34e4c12bb1503429c8188e6',1798899803626487,1798899803683276,1798899803688066,'exited','node1',NULL,0,0.00162,13.35546875,'9fbb8a5e31feba32',NULL,NULL,'rows: 6
');
INSERT INTO "job" VALUES(4,4,'0000/4-1','2bd270a8e34e4c12bb1503429c8188e6',1798899803626487,1798899803688115,1798899803689729,'exited','node1',NULL,0,0.001428,13.01171875,'9fbb8a5e31feba32',NULL,NULL,'rows: 6
');
INSERT INTO "job" VALUES(5,6,'0000/6-1','2bd270a8e34e4c12bb1503429c8188e6',1798899803705484,1798899803707878,1798899803709250,'exited','node1',NULL,0,1.34199999999999987701e-03,12.890625,'9fbb8a5e31feba32',NULL,NULL,'rows: 0
');
CREATE TABLE known_bad_time (
	id INTEGER NOT NULL, 
	data_type VARCHAR(128) COLLATE "NOCASE", 
	observation_id INTEGER, 
	start_us BIGINT NOT NULL, 
	stop_us BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE known_observation (
	id INTEGER NOT NULL, 
	name VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	start_us BIGINT NOT NULL, 
	stop_us BIGINT, 
	instrument VARCHAR(128) COLLATE "NOCASE", 
	mode VARCHAR(128) COLLATE "NOCASE", 
	ra_deg DOUBLE, 
	dec_deg DOUBLE, 
	target_name VARCHAR(128) COLLATE "NOCASE", 
	target_ra_deg DOUBLE, 
	target_dec_deg DOUBLE, 
	produces TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "known_observation" VALUES(1,'night',1893456000000000,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'[]');
CREATE TABLE link (
	first_id INTEGER NOT NULL, 
	second_id INTEGER NOT NULL, 
	delay_s DOUBLE NOT NULL, 
	sky_overlap DOUBLE, 
	chance_probability DOUBLE NOT NULL, 
	joint_far_hz DOUBLE, 
	PRIMARY KEY (first_id, second_id)
);
INSERT INTO "link" VALUES(1,2,0.0,NULL,1.38697550542654407697e-03,NULL);
CREATE TABLE message_rule (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	topic VARCHAR(16) COLLATE "NOCASE" NOT NULL, 
	recipient VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	instrument VARCHAR(128) COLLATE "NOCASE", 
	detected_by VARCHAR(128) COLLATE "NOCASE", 
	min_significance DOUBLE, 
	max_far_hz DOUBLE, 
	include_tests BOOLEAN DEFAULT 0 NOT NULL, 
	fold_s DOUBLE DEFAULT 60 NOT NULL, 
	template TEXT, 
	enabled BOOLEAN DEFAULT 1 NOT NULL, 
	CONSTRAINT "message_rule.topic is not one of its choices" CHECK (topic IN ('alert', 'retraction', 'coincidence', 'detection', 'unconfirmed', 'unwell')), 
	CONSTRAINT "message_rule.recipient is empty or too long" CHECK (TRIM(recipient) <> '' AND SUBSTR(recipient, 129) = ''), 
	CONSTRAINT "message_rule.instrument is empty or too long" CHECK (TRIM(instrument) <> '' AND SUBSTR(instrument, 129) = ''), 
	CONSTRAINT "message_rule.detected_by is empty or too long" CHECK (TRIM(detected_by) <> '' AND SUBSTR(detected_by, 129) = ''), 
	CONSTRAINT "message_rule.min_significance must be 0 to 1e+09" CHECK (min_significance BETWEEN 0 AND 1000000000.0), 
	CONSTRAINT "message_rule.max_far_hz must be 0 to 1e+30" CHECK (max_far_hz BETWEEN 0 AND 1e+30), 
	CONSTRAINT "message_rule.include_tests must be TRUE or FALSE" CHECK (include_tests IN (0, 1)), 
	CONSTRAINT "message_rule.fold_s must be 0 to 1e+06" CHECK (fold_s BETWEEN 0 AND 1000000.0), 
	CONSTRAINT "message_rule.enabled must be TRUE or FALSE" CHECK (enabled IN (0, 1))
);
INSERT INTO "message_rule" VALUES(1,'detection','team',NULL,NULL,NULL,NULL,0,60.0,NULL,1);
CREATE TABLE news (
	id INTEGER NOT NULL, 
	kind VARCHAR(16) COLLATE "NOCASE" NOT NULL, 
	row_id INTEGER NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE notice (
	id INTEGER NOT NULL, 
	event_id INTEGER NOT NULL, 
	instrument VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	notice_type VARCHAR(128) COLLATE "NOCASE", 
	role VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	time_us BIGINT, 
	issued_us BIGINT, 
	ra_deg DOUBLE, 
	dec_deg DOUBLE, 
	error_deg DOUBLE, 
	radius90_deg DOUBLE, 
	far_hz DOUBLE, 
	sky_map_id INTEGER, 
	precedence INTEGER NOT NULL, 
	is_retraction BOOLEAN DEFAULT 0 NOT NULL, 
	origin VARCHAR(16) COLLATE "NOCASE" DEFAULT 'live' NOT NULL, 
	detected_by VARCHAR(128) COLLATE "NOCASE", 
	lineage TEXT, 
	PRIMARY KEY (id), 
	CONSTRAINT "notice.is_retraction must be TRUE or FALSE" CHECK (is_retraction IN (0, 1)), 
	CONSTRAINT "notice.origin is not one of its choices" CHECK (origin IN ('live', 'backfill', 'replay', 'injected', 'drill'))
);
INSERT INTO "notice" VALUES(1,1,'example.org/monitor','notice','observation',1893456050000000,1893456060000000,83.6,22.0,1.0,1.0,NULL,NULL,0,0,'live',NULL,NULL);
INSERT INTO "notice" VALUES(2,2,'rtapipe','detection','observation',1893456050000000,NULL,83.6,22.0,NULL,NULL,NULL,NULL,0,0,'live','prompt','["prompt"]');
CREATE TABLE observation (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	tstart VARCHAR(64) NOT NULL, 
	tstop VARCHAR(64), 
	instrument VARCHAR(128) COLLATE "NOCASE", 
	mode VARCHAR(128) COLLATE "NOCASE", 
	ra_deg DOUBLE, 
	dec_deg DOUBLE, 
	target_name VARCHAR(128) COLLATE "NOCASE", 
	target_ra_deg DOUBLE, 
	target_dec_deg DOUBLE, 
	CONSTRAINT "observation.ra_deg and dec_deg go together" CHECK ((ra_deg IS NULL) = (dec_deg IS NULL)), 
	CONSTRAINT "observation.target_ra_deg and target_dec_deg go together" CHECK ((target_ra_deg IS NULL) = (target_dec_deg IS NULL)), 
	CONSTRAINT "observation.name is empty or too long" CHECK (TRIM(name) <> '' AND SUBSTR(name, 129) = ''), 
	CONSTRAINT "observation.mode is empty or too long" CHECK (TRIM(mode) <> '' AND SUBSTR(mode, 129) = ''), 
	CONSTRAINT "observation.ra_deg must be 0 to 360" CHECK (ra_deg BETWEEN 0 AND 360), 
	CONSTRAINT "observation.dec_deg must be -90 to 90" CHECK (dec_deg BETWEEN -90 AND 90), 
	CONSTRAINT "observation.target_name is empty or too long" CHECK (TRIM(target_name) <> '' AND SUBSTR(target_name, 129) = ''), 
	CONSTRAINT "observation.target_ra_deg must be 0 to 360" CHECK (target_ra_deg BETWEEN 0 AND 360), 
	CONSTRAINT "observation.target_dec_deg must be -90 to 90" CHECK (target_dec_deg BETWEEN -90 AND 90), 
	UNIQUE (name), 
	FOREIGN KEY(instrument) REFERENCES instrument (name), 
	CONSTRAINT "observation takes text, not bytes" CHECK ('blob' NOT IN (typeof(name), typeof(tstart), typeof(tstop), typeof(instrument), typeof(mode), typeof(target_name)))
);
INSERT INTO "observation" VALUES(1,'night','2030-01-01',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE observation_data_type (
	observation VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	data_type VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	PRIMARY KEY (observation, data_type), 
	FOREIGN KEY(observation) REFERENCES observation (name) ON DELETE CASCADE, 
	FOREIGN KEY(data_type) REFERENCES data_type (name), 
	CONSTRAINT "observation_data_type takes text, not bytes" CHECK ('blob' NOT IN (typeof(observation), typeof(data_type)))
);
CREATE TABLE observatory (
	name VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	latitude_deg DOUBLE, 
	longitude_deg DOUBLE, 
	height_m DOUBLE, 
	PRIMARY KEY (name), 
	CONSTRAINT "observatory.name is empty or too long" CHECK (TRIM(name) <> '' AND SUBSTR(name, 129) = ''), 
	CONSTRAINT "observatory.latitude_deg must be -90 to 90" CHECK (latitude_deg BETWEEN -90 AND 90), 
	CONSTRAINT "observatory.longitude_deg must be -180 to 360" CHECK (longitude_deg BETWEEN -180 AND 360), 
	CONSTRAINT "observatory.height_m must be -10000 to 100000" CHECK (height_m BETWEEN -10000.0 AND 100000.0), 
	CONSTRAINT "observatory takes text, not bytes" CHECK ('blob' NOT IN (typeof(name)))
);
CREATE TABLE observing_limit (
	observatory VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	min_altitude_deg DOUBLE DEFAULT 20 NOT NULL, 
	max_sun_altitude_deg DOUBLE DEFAULT (-18) NOT NULL, 
	min_moon_separation_deg DOUBLE DEFAULT 30 NOT NULL, 
	PRIMARY KEY (observatory), 
	CONSTRAINT "observing_limit.min_altitude_deg must be -90 to 90" CHECK (min_altitude_deg BETWEEN -90 AND 90), 
	CONSTRAINT "observing_limit.max_sun_altitude_deg must be -90 to 90" CHECK (max_sun_altitude_deg BETWEEN -90 AND 90), 
	CONSTRAINT "observing_limit.min_moon_separation_deg must be 0 to 180" CHECK (min_moon_separation_deg BETWEEN 0 AND 180), 
	FOREIGN KEY(observatory) REFERENCES observatory (name) ON DELETE CASCADE
);
CREATE TABLE outbox (
	id INTEGER NOT NULL, 
	channel VARCHAR(32) COLLATE "NOCASE" NOT NULL, 
	recipient TEXT NOT NULL, 
	rule_id INTEGER, 
	trigger_id VARCHAR(128) COLLATE "NOCASE", 
	content TEXT NOT NULL, 
	created_us BIGINT NOT NULL, 
	due_us BIGINT, 
	sent_us BIGINT, 
	attempts INTEGER DEFAULT 0 NOT NULL, 
	error TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "outbox" VALUES(1,'team','team',1,'20300101T000050-1','{"subject": "Detection: 20300101T000050-1 by prompt, 6 sigma", "body": "Time: 2030-01-01 00:00:50.00 UTC\nPosition: RA 83.6000, Dec 22.0000 deg (ICRS)\nFollows: example.org/monitor burst-1\nAnalysis: 3\nNo notice goes out: rtapipe.toml has no [messages.kafka] to publish to.\nPipeline: main"}',1798899803714088,1798899804718379,NULL,1,'cannot read /srv/rtapipe/team.url: No such file or directory');
CREATE TABLE publication (
	id INTEGER NOT NULL, 
	trigger_id VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	state VARCHAR(16) COLLATE "NOCASE" NOT NULL, 
	detection_id INTEGER NOT NULL, 
	decided_by VARCHAR(128) COLLATE "NOCASE", 
	reason TEXT, 
	despite_retraction BOOLEAN DEFAULT 0 NOT NULL, 
	at_us BIGINT NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT "publication.state is not one of its choices" CHECK (state IN ('published', 'retracted', 'dismissed')), 
	CONSTRAINT "publication.despite_retraction must be TRUE or FALSE" CHECK (despite_retraction IN (0, 1))
);
CREATE TABLE publish_rule (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	detected_by VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	min_significance DOUBLE NOT NULL, 
	max_age_s DOUBLE DEFAULT 900 NOT NULL, 
	enabled BOOLEAN DEFAULT 1 NOT NULL, 
	CONSTRAINT "publish_rule.detected_by is empty or too long" CHECK (TRIM(detected_by) <> '' AND SUBSTR(detected_by, 129) = ''), 
	CONSTRAINT "publish_rule.min_significance must be 0 to 1e+09" CHECK (min_significance BETWEEN 0 AND 1000000000.0), 
	CONSTRAINT "publish_rule.max_age_s must be 0 to 86400" CHECK (max_age_s BETWEEN 0 AND 86400), 
	CONSTRAINT "publish_rule.enabled must be TRUE or FALSE" CHECK (enabled IN (0, 1))
);
CREATE TABLE recipe (
	digest VARCHAR(32) COLLATE "NOCASE" NOT NULL, 
	content TEXT NOT NULL, 
	PRIMARY KEY (digest)
);
INSERT INTO "recipe" VALUES('9f75361dcfba0cf1824bf1c9b4fb536d','{"tool": {"name": "shell", "wrapper": null, "command": "sh -c ''echo {\\\"ran\\\": true} > result.json''", "template": null, "files": {}, "container": null, "clock": null, "frame": null, "version": null, "cpus": 1, "memory_mb": null, "gpus": 0, "home": null}, "parameters": {}}');
INSERT INTO "recipe" VALUES('844bb719a2faef86845a763baf03170d','{"tool": {"name": "count", "wrapper": "count.py", "command": null, "template": null, "files": {}, "container": null, "clock": null, "frame": null, "version": null, "cpus": 1, "memory_mb": null, "gpus": 0, "home": null}, "parameters": {"fail": true, "note": "\u00e9 & <b>"}}');
INSERT INTO "recipe" VALUES('2bd270a8e34e4c12bb1503429c8188e6','{"tool": {"name": "count", "wrapper": "count.py", "command": null, "template": null, "files": {}, "container": null, "clock": null, "frame": null, "version": null, "cpus": 1, "memory_mb": null, "gpus": 0, "home": null}, "parameters": {}}');
CREATE TABLE science_alert (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	instrument VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	trigger_id VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	event_time VARCHAR(64), 
	notice_type VARCHAR(128) COLLATE "NOCASE", 
	role VARCHAR(128) COLLATE "NOCASE" DEFAULT 'observation' NOT NULL, 
	ra_deg DOUBLE, 
	dec_deg DOUBLE, 
	error_deg DOUBLE, 
	radius90_deg DOUBLE, 
	far_hz DOUBLE, 
	skymap_uri TEXT, 
	precedence INTEGER DEFAULT 0 NOT NULL, 
	issued_at VARCHAR(64), 
	is_retraction BOOLEAN DEFAULT 0 NOT NULL, 
	origin VARCHAR(16) COLLATE "NOCASE" DEFAULT 'live' NOT NULL, 
	detected_by VARCHAR(128) COLLATE "NOCASE", 
	lineage TEXT, 
	details TEXT, 
	fingerprint VARCHAR(64) COLLATE "NOCASE", 
	CONSTRAINT "science_alert needs an event_time unless it retracts" CHECK (event_time IS NOT NULL OR is_retraction = 1), 
	CONSTRAINT "science_alert.ra_deg and dec_deg go together" CHECK ((ra_deg IS NULL) = (dec_deg IS NULL)), 
	CONSTRAINT "science_alert.instrument is empty or too long" CHECK (TRIM(instrument) <> '' AND SUBSTR(instrument, 129) = ''), 
	CONSTRAINT "science_alert.trigger_id is empty or too long" CHECK (TRIM(trigger_id) <> '' AND SUBSTR(trigger_id, 129) = ''), 
	CONSTRAINT "science_alert.notice_type is empty or too long" CHECK (TRIM(notice_type) <> '' AND SUBSTR(notice_type, 129) = ''), 
	CONSTRAINT "science_alert.role is empty or too long" CHECK (TRIM(role) <> '' AND SUBSTR(role, 129) = ''), 
	CONSTRAINT "science_alert.ra_deg must be 0 to 360" CHECK (ra_deg BETWEEN 0 AND 360), 
	CONSTRAINT "science_alert.dec_deg must be -90 to 90" CHECK (dec_deg BETWEEN -90 AND 90), 
	CONSTRAINT "science_alert.error_deg must be 0 to 360" CHECK (error_deg BETWEEN 0 AND 360), 
	CONSTRAINT "science_alert.radius90_deg must be 0 to 360" CHECK (radius90_deg BETWEEN 0 AND 360), 
	CONSTRAINT "science_alert.far_hz must be 0 to 1e+30" CHECK (far_hz BETWEEN 0 AND 1e+30), 
	CONSTRAINT "science_alert.precedence must be -1e+09 to 1e+09" CHECK (precedence BETWEEN -1000000000 AND 1000000000), 
	CONSTRAINT "science_alert.is_retraction must be TRUE or FALSE" CHECK (is_retraction IN (0, 1)), 
	CONSTRAINT "science_alert.origin is not one of its choices" CHECK (origin IN ('live', 'backfill', 'replay', 'injected', 'drill')), 
	CONSTRAINT "science_alert.detected_by is empty or too long" CHECK (TRIM(detected_by) <> '' AND SUBSTR(detected_by, 129) = ''), 
	CONSTRAINT "science_alert.lineage is not valid JSON" CHECK (lineage IS NULL OR JSON_VALID(lineage)), 
	CONSTRAINT "science_alert.details is not valid JSON" CHECK (details IS NULL OR JSON_VALID(details)), 
	UNIQUE (fingerprint), 
	CONSTRAINT "science_alert takes text, not bytes" CHECK ('blob' NOT IN (typeof(instrument), typeof(trigger_id), typeof(event_time), typeof(notice_type), typeof(role), typeof(skymap_uri), typeof(issued_at), typeof(origin), typeof(detected_by), typeof(lineage), typeof(details), typeof(fingerprint)))
);
INSERT INTO "science_alert" VALUES(1,'example.org/monitor','burst-1','2030-01-01T00:00:50.000000Z','notice','observation',83.6,22.0,1.0,1.0,NULL,NULL,0,'2030-01-01T00:01:00.000000Z',0,'live',NULL,NULL,'{"error_level": 0.9, "ivorn": "ivo://example.org/monitor#burst-1"}','a61de1d1a79ef70e64bc5d47e7e9350681aef44f22de5022b8affdb9524c5e85');
INSERT INTO "science_alert" VALUES(2,'rtapipe','20300101T000050-1','2030-01-01T00:00:50.000000Z','detection','observation',83.6,22.0,NULL,NULL,NULL,NULL,0,NULL,0,'live','prompt','["prompt"]','{"significance": 6}','e94bbd0522cba9b115e0f0596a24f839');
CREATE TABLE science_alert_copy (
	id INTEGER NOT NULL, 
	alert_id INTEGER NOT NULL, 
	fingerprint VARCHAR(64) COLLATE "NOCASE" NOT NULL, 
	path TEXT, 
	content BLOB NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(alert_id) REFERENCES science_alert (id) ON DELETE CASCADE, 
	UNIQUE (fingerprint)
);
CREATE TABLE science_alert_ivorn (
	alert_id INTEGER NOT NULL, 
	digest VARCHAR(32) COLLATE "NOCASE" NOT NULL, 
	is_own BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (alert_id, digest), 
	CONSTRAINT "science_alert_ivorn.is_own must be TRUE or FALSE" CHECK (is_own IN (0, 1)), 
	FOREIGN KEY(alert_id) REFERENCES science_alert (id) ON DELETE CASCADE
);
INSERT INTO "science_alert_ivorn" VALUES(1,'cf191c0111bd2bd141da0833a0f0d57d',1);
CREATE TABLE science_alert_payload (
	id INTEGER NOT NULL, 
	content BLOB NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(id) REFERENCES science_alert (id) ON DELETE CASCADE
);
INSERT INTO "science_alert_payload" VALUES(1,X'3C766F653A564F4576656E7420786D6C6E733A766F653D22687474703A2F2F7777772E69766F612E6E65742F786D6C2F564F4576656E742F76322E30222076657273696F6E3D22322E30220A202069766F726E3D2269766F3A2F2F6578616D706C652E6F72672F6D6F6E69746F722362757273742D312220726F6C653D226F62736572766174696F6E223E0A20203C57686F3E3C446174653E323033302D30312D30315430303A30313A30303C2F446174653E3C2F57686F3E0A20203C57686572655768656E3E3C4F6273446174614C6F636174696F6E3E3C4F62736572766174696F6E4C6F636174696F6E3E3C417374726F436F6F72647320636F6F72645F73797374656D5F69643D225554432D494352532D47454F223E0A202020203C54696D653E3C54696D65496E7374616E743E3C49534F54696D653E323033302D30312D30315430303A30303A35303C2F49534F54696D653E3C2F54696D65496E7374616E743E3C2F54696D653E0A202020203C506F736974696F6E324420756E69743D22646567223E3C56616C7565323E3C43313E38332E363C2F43313E3C43323E32323C2F43323E3C2F56616C7565323E3C4572726F72325261646975733E313C2F4572726F72325261646975733E0A202020203C2F506F736974696F6E32443E0A20203C2F417374726F436F6F7264733E3C2F4F62736572766174696F6E4C6F636174696F6E3E3C2F4F6273446174614C6F636174696F6E3E3C2F57686572655768656E3E0A3C2F766F653A564F4576656E743E0A');
CREATE TABLE science_alert_source (
	id INTEGER NOT NULL, 
	feed VARCHAR(128) COLLATE "NOCASE", 
	path TEXT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(id) REFERENCES science_alert (id) ON DELETE CASCADE
);
CREATE TABLE science_tool (
	name VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	wrapper TEXT, 
	command TEXT, 
	template TEXT, 
	container TEXT, 
	clock VARCHAR(16) COLLATE "NOCASE", 
	frame VARCHAR(16) COLLATE "NOCASE", 
	version VARCHAR(128) COLLATE "NOCASE", 
	lookback_s DOUBLE DEFAULT 0 NOT NULL, 
	cpus INTEGER DEFAULT 1 NOT NULL, 
	memory_mb INTEGER, 
	gpus INTEGER DEFAULT 0 NOT NULL, 
	PRIMARY KEY (name), 
	CONSTRAINT "science_tool needs one of wrapper and command" CHECK ((wrapper IS NULL) <> (command IS NULL)), 
	CONSTRAINT "science_tool.name is empty or too long" CHECK (TRIM(name) <> '' AND SUBSTR(name, 129) = ''), 
	CONSTRAINT "science_tool.clock is not one of its choices" CHECK (clock IN ('utc', 'mjd', 'unix', 'tt', 'gps', 'met')), 
	CONSTRAINT "science_tool.frame is not one of its choices" CHECK (frame IN ('icrs', 'fk5', 'galactic')), 
	CONSTRAINT "science_tool.version is empty or too long" CHECK (TRIM(version) <> '' AND SUBSTR(version, 129) = ''), 
	CONSTRAINT "science_tool.lookback_s must be 0 to 1e+10" CHECK (lookback_s BETWEEN 0 AND 10000000000.0), 
	CONSTRAINT "science_tool.cpus must be 1 to 4096" CHECK (cpus BETWEEN 1 AND 4096), 
	CONSTRAINT "science_tool.memory_mb must be 1 to 1e+09" CHECK (memory_mb BETWEEN 1 AND 1000000000), 
	CONSTRAINT "science_tool.gpus must be 0 to 64" CHECK (gpus BETWEEN 0 AND 64), 
	CONSTRAINT "science_tool takes text, not bytes" CHECK ('blob' NOT IN (typeof(name), typeof(wrapper), typeof(command), typeof(template), typeof(container), typeof(clock), typeof(frame), typeof(version)))
);
INSERT INTO "science_tool" VALUES('export_table','export_table',NULL,NULL,NULL,NULL,NULL,NULL,0.0,1,NULL,0);
INSERT INTO "science_tool" VALUES('gammapy','gammapy',NULL,NULL,NULL,NULL,NULL,NULL,0.0,1,NULL,0);
INSERT INTO "science_tool" VALUES('light_curve','light_curve',NULL,NULL,NULL,NULL,NULL,NULL,0.0,1,NULL,0);
INSERT INTO "science_tool" VALUES('matched_filter','matched_filter',NULL,NULL,NULL,NULL,NULL,NULL,30.0,1,NULL,0);
INSERT INTO "science_tool" VALUES('merge_light_curve','merge_light_curve',NULL,NULL,NULL,NULL,NULL,NULL,0.0,1,NULL,0);
INSERT INTO "science_tool" VALUES('merge_map','merge_map',NULL,NULL,NULL,NULL,NULL,NULL,0.0,1,NULL,0);
INSERT INTO "science_tool" VALUES('onoff','onoff',NULL,NULL,NULL,NULL,NULL,NULL,0.0,1,NULL,0);
INSERT INTO "science_tool" VALUES('rate_search','rate_search',NULL,NULL,NULL,NULL,NULL,NULL,120.0,1,NULL,0);
INSERT INTO "science_tool" VALUES('significance_map','significance_map',NULL,NULL,NULL,NULL,NULL,NULL,0.0,1,NULL,0);
INSERT INTO "science_tool" VALUES('count','count.py',NULL,NULL,NULL,NULL,NULL,NULL,0.0,1,NULL,0);
INSERT INTO "science_tool" VALUES('shell',NULL,'sh -c ''echo {\"ran\": true} > result.json''',NULL,NULL,NULL,NULL,NULL,0.0,1,NULL,0);
CREATE TABLE science_tool_file (
	science_tool VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	name VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	template TEXT NOT NULL, 
	PRIMARY KEY (science_tool, name), 
	CONSTRAINT "science_tool_file.name is empty or too long" CHECK (TRIM(name) <> '' AND SUBSTR(name, 129) = ''), 
	FOREIGN KEY(science_tool) REFERENCES science_tool (name) ON DELETE CASCADE, 
	CONSTRAINT "science_tool_file takes text, not bytes" CHECK ('blob' NOT IN (typeof(science_tool), typeof(name), typeof(template)))
);
CREATE TABLE set_aside (
	id INTEGER NOT NULL, 
	kind VARCHAR(32) COLLATE "NOCASE" NOT NULL, 
	row_id INTEGER, 
	reason TEXT NOT NULL, 
	waits_for VARCHAR(160) COLLATE "NOCASE", 
	at_us BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE sky_map (
	id INTEGER NOT NULL, 
	uri TEXT NOT NULL, 
	uri_digest VARCHAR(32) COLLATE "NOCASE" NOT NULL, 
	state VARCHAR(16) COLLATE "NOCASE" NOT NULL, 
	error TEXT, 
	peak_ra_deg DOUBLE, 
	peak_dec_deg DOUBLE, 
	area90_deg2 DOUBLE, 
	content BLOB, 
	PRIMARY KEY (id), 
	CONSTRAINT "sky_map.state is not one of its choices" CHECK (state IN ('local', 'remote', 'ready', 'failed')), 
	UNIQUE (uri_digest)
);
CREATE TABLE sky_map_fetch (
	id INTEGER NOT NULL, 
	uri TEXT NOT NULL, 
	uri_digest VARCHAR(32) COLLATE "NOCASE" NOT NULL, 
	asked_us BIGINT NOT NULL, 
	due_us BIGINT, 
	attempts INTEGER DEFAULT 0 NOT NULL, 
	error TEXT, 
	path TEXT, 
	PRIMARY KEY (id), 
	UNIQUE (uri_digest)
);
CREATE TABLE told (
	about VARCHAR(160) COLLATE "NOCASE" NOT NULL, 
	recipient VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	level INTEGER NOT NULL, 
	PRIMARY KEY (about, recipient)
);
INSERT INTO "told" VALUES('detection 20300101T000050-1','team',2);
CREATE TABLE track (
	id INTEGER NOT NULL, 
	data_type VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	observation_id INTEGER NOT NULL, 
	start_us BIGINT NOT NULL, 
	stop_us BIGINT NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT track_by_observation UNIQUE (observation_id, data_type)
);
INSERT INTO "track" VALUES(1,'counts',1,1893456000000000,1893456090000000);
CREATE TABLE turn (
	id INTEGER NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "turn" VALUES(1);
CREATE TABLE unreadable_notice (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	feed VARCHAR(128) COLLATE "NOCASE" NOT NULL, 
	digest VARCHAR(64) COLLATE "NOCASE" NOT NULL, 
	reason TEXT NOT NULL, 
	origin VARCHAR(16) COLLATE "NOCASE" DEFAULT 'live' NOT NULL, 
	at_us BIGINT NOT NULL, 
	path TEXT, 
	content BLOB NOT NULL, 
	CONSTRAINT "unreadable_notice.origin is not one of its choices" CHECK (origin IN ('live', 'backfill', 'replay', 'injected', 'drill')), 
	UNIQUE (digest)
);
CREATE INDEX analysis_by_start ON analysis (analysis_type, start_us) WHERE ended_us IS NOT NULL;
CREATE INDEX analysis_by_due ON analysis (due_us) WHERE due_us IS NOT NULL;
CREATE INDEX analysis_by_significance ON analysis (analysis_type, significance) WHERE significance IS NOT NULL;
CREATE INDEX analysis_by_slot ON analysis (scope, analysis_type, anchor, part);
CREATE INDEX analysis_by_type ON analysis (analysis_type) WHERE ended_us IS NOT NULL;
CREATE INDEX analysis_by_outcome ON analysis (scope, is_current, analysis_type, state, outcome, significance, start_us, ended_us) WHERE ended_us IS NOT NULL;
CREATE INDEX analysis_by_turn ON analysis (state, queue, priority DESC, id);
CREATE INDEX analysis_by_scope ON analysis (scope) WHERE ended_us IS NOT NULL;
CREATE INDEX analysis_by_mishap ON analysis (is_current, state, ended_us) WHERE ended_us IS NOT NULL AND state <> 'succeeded';
CREATE INDEX job_by_end ON job (ended_us) WHERE ended_us IS NULL;
CREATE INDEX job_by_analysis ON job (analysis_id);
CREATE INDEX detection_by_analysis ON detection (analysis_id);
CREATE INDEX detection_by_trigger ON detection (trigger_id);
CREATE INDEX detection_by_time ON detection (stop_us);
CREATE INDEX detection_by_observation ON detection (observation);
CREATE INDEX event_note_by_event ON event_note (event_id);
CREATE INDEX feed_file_by_failure ON feed_file (failed_us);
CREATE INDEX sky_map_fetch_by_due ON sky_map_fetch (due_us);
CREATE INDEX science_alert_by_trigger ON science_alert (trigger_id);
CREATE INDEX event_by_time ON event (time_us, trigger_group);
CREATE INDEX notice_by_map ON notice (sky_map_id) WHERE sky_map_id IS NOT NULL;
CREATE INDEX notice_by_event ON notice (event_id);
CREATE INDEX sky_map_by_state ON sky_map (state);
CREATE INDEX known_observation_by_name ON known_observation (name);
CREATE INDEX known_observation_by_stop ON known_observation (stop_us);
CREATE INDEX known_bad_time_by_stop ON known_bad_time (stop_us);
CREATE INDEX track_by_stop ON track (data_type, stop_us);
CREATE INDEX link_by_second ON link (second_id);
CREATE INDEX publication_by_trigger ON publication (trigger_id);
CREATE INDEX inbox_by_hint ON inbox (stop_hint, start_hint) WHERE stop_hint IS NOT NULL;
CREATE INDEX inbox_by_scope ON inbox (scope) WHERE scope IS NOT NULL;
CREATE INDEX inbox_by_urgency ON inbox (urgency, id);
CREATE INDEX set_aside_by_row ON set_aside (kind, row_id);
CREATE INDEX set_aside_by_name ON set_aside (waits_for);
CREATE INDEX outbox_by_due ON outbox (due_us);
CREATE INDEX outbox_by_trigger ON outbox (trigger_id);
CREATE INDEX outbox_by_rule ON outbox (rule_id, created_us);
CREATE INDEX science_alert_copy_by_alert ON science_alert_copy (alert_id);
CREATE INDEX science_alert_ivorn_by_digest ON science_alert_ivorn (digest);
CREATE INDEX data_notification_by_uri ON data_notification (uri);
CREATE TRIGGER observatory_insert AFTER INSERT ON observatory FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER observatory_update AFTER UPDATE ON observatory FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER observatory_delete AFTER DELETE ON observatory FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER instrument_insert AFTER INSERT ON instrument FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER instrument_update AFTER UPDATE ON instrument FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER instrument_delete AFTER DELETE ON instrument FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER data_source_insert AFTER INSERT ON data_source FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER data_source_update AFTER UPDATE ON data_source FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER data_source_delete AFTER DELETE ON data_source FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER data_type_insert AFTER INSERT ON data_type FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER data_type_update AFTER UPDATE ON data_type FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER data_type_delete AFTER DELETE ON data_type FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER science_tool_insert AFTER INSERT ON science_tool FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER science_tool_update AFTER UPDATE ON science_tool FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER science_tool_delete AFTER DELETE ON science_tool FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER science_tool_file_insert AFTER INSERT ON science_tool_file FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER science_tool_file_update AFTER UPDATE ON science_tool_file FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER science_tool_file_delete AFTER DELETE ON science_tool_file FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_insert AFTER INSERT ON analysis_type FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_update AFTER UPDATE ON analysis_type FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_delete AFTER DELETE ON analysis_type FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_input_insert AFTER INSERT ON analysis_type_input FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_input_update AFTER UPDATE ON analysis_type_input FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_input_delete AFTER DELETE ON analysis_type_input FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_window_insert AFTER INSERT ON analysis_type_window FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_window_update AFTER UPDATE ON analysis_type_window FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_window_delete AFTER DELETE ON analysis_type_window FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_energy_insert AFTER INSERT ON analysis_type_energy FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_energy_update AFTER UPDATE ON analysis_type_energy FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_energy_delete AFTER DELETE ON analysis_type_energy FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_filter_insert AFTER INSERT ON analysis_type_filter FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_filter_update AFTER UPDATE ON analysis_type_filter FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_filter_delete AFTER DELETE ON analysis_type_filter FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_source_insert AFTER INSERT ON analysis_type_source FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_source_update AFTER UPDATE ON analysis_type_source FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_source_delete AFTER DELETE ON analysis_type_source FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_parent_insert AFTER INSERT ON analysis_type_parent FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_parent_update AFTER UPDATE ON analysis_type_parent FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_parent_delete AFTER DELETE ON analysis_type_parent FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_forward_insert AFTER INSERT ON analysis_type_forward FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_forward_update AFTER UPDATE ON analysis_type_forward FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER analysis_type_forward_delete AFTER DELETE ON analysis_type_forward FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind) VALUES (0, 'configuration'); END;
CREATE TRIGGER science_alert_insert AFTER INSERT ON science_alert FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind, row_id) VALUES (1, 'science_alert', NEW.id); END;
CREATE TRIGGER science_alert_update AFTER UPDATE ON science_alert FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind, row_id) VALUES (1, 'science_alert', NEW.id); END;
CREATE TRIGGER observation_insert AFTER INSERT ON observation FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind, row_id) VALUES (1, 'observation', NEW.id); END;
CREATE TRIGGER observation_update AFTER UPDATE ON observation FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind, row_id) VALUES (1, 'observation', NEW.id); END;
CREATE TRIGGER observation_delete AFTER DELETE ON observation FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind, row_id) VALUES (1, 'observation', OLD.id); END;
CREATE TRIGGER bad_time_insert AFTER INSERT ON bad_time FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind, row_id) VALUES (1, 'bad_time', NEW.id); END;
CREATE TRIGGER bad_time_update AFTER UPDATE ON bad_time FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind, row_id) VALUES (1, 'bad_time', NEW.id); END;
CREATE TRIGGER bad_time_delete AFTER DELETE ON bad_time FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind, row_id) VALUES (1, 'bad_time', OLD.id); END;
CREATE TRIGGER sky_map_update AFTER UPDATE ON sky_map FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind, row_id) VALUES (1, 'sky_map', NEW.id); END;
CREATE TRIGGER backfill_insert AFTER INSERT ON backfill FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind, row_id) VALUES (5, 'backfill', NEW.id); END;
CREATE TRIGGER backfill_update AFTER UPDATE ON backfill FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind, row_id) VALUES (5, 'backfill', NEW.id); END;
CREATE TRIGGER observation_data_type_insert AFTER INSERT ON observation_data_type FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind, row_id) VALUES (1, 'observation', (SELECT id FROM observation WHERE name = NEW.observation)); END;
CREATE TRIGGER observation_data_type_update AFTER UPDATE ON observation_data_type FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind, row_id) VALUES (1, 'observation', (SELECT id FROM observation WHERE name = NEW.observation)); END;
CREATE TRIGGER observation_data_type_delete AFTER DELETE ON observation_data_type FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind, row_id) VALUES (1, 'observation', (SELECT id FROM observation WHERE name = OLD.observation)); END;
CREATE TRIGGER data_notification_insert AFTER INSERT ON data_notification FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind, row_id, data_type, start_hint, stop_hint) VALUES (5, 'data_notification', NEW.id, NEW.data_type, CAST(strftime('%s', NEW.tstart) AS INTEGER), CAST(strftime('%s', NEW.tstop) AS INTEGER)); END;
CREATE TRIGGER data_notification_update AFTER UPDATE ON data_notification FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind, row_id, data_type, start_hint, stop_hint) VALUES (5, 'data_notification', NEW.id, NEW.data_type, CAST(strftime('%s', NEW.tstart) AS INTEGER), CAST(strftime('%s', NEW.tstop) AS INTEGER)); INSERT INTO inbox (urgency, kind, row_id)
    SELECT 1, 'moved_notification', NEW.id FROM (SELECT 1) AS once
    WHERE OLD.data_type <> NEW.data_type
        OR COALESCE(OLD.observation, '') <> COALESCE(NEW.observation, ''); END;
CREATE TRIGGER data_notification_delete AFTER DELETE ON data_notification FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind, row_id)
            SELECT 5, kind, row_id FROM set_aside
            WHERE kind = 'data_notification' AND row_id = OLD.id; END;
CREATE TRIGGER science_alert_delete AFTER DELETE ON science_alert FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind, row_id)
            SELECT 5, kind, row_id FROM set_aside
            WHERE kind = 'science_alert' AND row_id = OLD.id; END;
CREATE TRIGGER backfill_delete AFTER DELETE ON backfill FOR EACH ROW BEGIN INSERT INTO inbox (urgency, kind, row_id)
            SELECT 5, kind, row_id FROM set_aside
            WHERE kind = 'backfill' AND row_id = OLD.id; END;
CREATE VIEW current_results AS SELECT a.id, a.analysis_type, a.trigger_id, a.observation,
            strftime('%Y-%m-%dT%H:%M:%S', a.start_us / 1000000 - (a.start_us % 1000000 < 0), 'unixepoch') || printf('.%06dZ', (a.start_us % 1000000 + 1000000) % 1000000) AS tstart, strftime('%Y-%m-%dT%H:%M:%S', a.stop_us / 1000000 - (a.stop_us % 1000000 < 0), 'unixepoch') || printf('.%06dZ', (a.stop_us % 1000000 + 1000000) % 1000000) AS tstop, a.ra_deg, a.dec_deg, a.emin, a.emax,
            a.partial, a.origin, COALESCE(e.is_retracted, 0) AS is_retracted, a.result_values
        FROM analysis a LEFT JOIN event e ON e.id = a.event_id
        WHERE a.state = 'succeeded' AND a.is_current;
CREATE VIEW unfinished_analyses AS SELECT id, analysis_type, state, priority, queue, trigger_id, observation,
            strftime('%Y-%m-%dT%H:%M:%S', start_us / 1000000 - (start_us % 1000000 < 0), 'unixepoch') || printf('.%06dZ', (start_us % 1000000 + 1000000) % 1000000) AS tstart, strftime('%Y-%m-%dT%H:%M:%S', stop_us / 1000000 - (stop_us % 1000000 < 0), 'unixepoch') || printf('.%06dZ', (stop_us % 1000000 + 1000000) % 1000000) AS tstop, strftime('%Y-%m-%dT%H:%M:%S', due_us / 1000000 - (due_us % 1000000 < 0), 'unixepoch') || printf('.%06dZ', (due_us % 1000000 + 1000000) % 1000000) AS due
        FROM analysis WHERE state IN ('pending', 'runnable', 'queued', 'running', 'suspended');
CREATE VIEW failed_analyses AS SELECT a.id, a.analysis_type, a.trigger_id, a.observation, strftime('%Y-%m-%dT%H:%M:%S', a.ended_us / 1000000 - (a.ended_us % 1000000 < 0), 'unixepoch') || printf('.%06dZ', (a.ended_us % 1000000 + 1000000) % 1000000) AS ended,
            a.attempts, a.reason, j.host, j.directory, j.traceback
        FROM analysis a LEFT JOIN job j ON j.id = a.job_id
        WHERE a.state = 'failed' AND a.is_current;
CREATE VIEW event_summary AS SELECT e.id, e.instrument, e.trigger_id, e.role, e.origin, strftime('%Y-%m-%dT%H:%M:%S', e.time_us / 1000000 - (e.time_us % 1000000 < 0), 'unixepoch') || printf('.%06dZ', (e.time_us % 1000000 + 1000000) % 1000000) AS event_time,
            e.ra_deg, e.dec_deg, e.error_deg, e.notices, e.is_retracted, e.unconfirmed,
            COUNT(a.id) AS analyses, COUNT(a.id) - COUNT(a.ended_us) AS unfinished,
            COUNT(CASE WHEN a.state = 'succeeded' THEN 1 END) AS succeeded,
            COUNT(CASE WHEN a.state = 'failed' THEN 1 END) AS failed
        FROM event e LEFT JOIN analysis a ON a.event_id = e.id AND a.is_current
        GROUP BY e.id, e.instrument, e.trigger_id, e.role, e.origin, e.time_us, e.ra_deg,
            e.dec_deg, e.error_deg, e.notices, e.is_retracted, e.unconfirmed;
CREATE VIEW data_coverage AS SELECT t.data_type, o.name AS observation, strftime('%Y-%m-%dT%H:%M:%S', c.start_us / 1000000 - (c.start_us % 1000000 < 0), 'unixepoch') || printf('.%06dZ', (c.start_us % 1000000 + 1000000) % 1000000) AS tstart,
            strftime('%Y-%m-%dT%H:%M:%S', c.stop_us / 1000000 - (c.stop_us % 1000000 < 0), 'unixepoch') || printf('.%06dZ', (c.stop_us % 1000000 + 1000000) % 1000000) AS tstop, c.is_gap, c.version, c.uri
        FROM coverage c JOIN track t ON t.id = c.track_id
        LEFT JOIN known_observation o ON o.id = t.observation_id;
CREATE VIEW job_timing AS SELECT j.id, j.analysis_id, a.analysis_type, j.host, strftime('%Y-%m-%dT%H:%M:%S', j.started_us / 1000000 - (j.started_us % 1000000 < 0), 'unixepoch') || printf('.%06dZ', (j.started_us % 1000000 + 1000000) % 1000000) AS started,
            (j.started_us - j.queued_us) / 1e6 AS waiting_s,
            (j.ended_us - j.started_us) / 1e6 AS running_s, j.cpu_s, j.peak_memory_mb, j.ending
        FROM job j JOIN analysis a ON a.id = j.analysis_id;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('message_rule',1);
INSERT INTO "sqlite_sequence" VALUES('observation',1);
INSERT INTO "sqlite_sequence" VALUES('data_notification',2);
INSERT INTO "sqlite_sequence" VALUES('science_alert',2);
COMMIT;
