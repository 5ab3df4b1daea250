CREATE OR REPLACE TABLE regions (region text PRIMARY KEY, region_name text NOT NULL);
INSERT INTO regions VALUES ('N', 'North'), ('S', 'South'), ('W', 'West');
