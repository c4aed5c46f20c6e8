-- With kettle-bridge installed, from the root of the checkout:
--   hive --hivevar ROOT=$PWD -f examples/hive_fullname.hql
-- Without a Hive of your own:
--   python -m tests.runtimes hive --hivevar ROOT=$PWD -f examples/hive_fullname.hql

CREATE TEMPORARY TABLE people (firstname string, lastname string) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t';
LOAD DATA LOCAL INPATH '${hivevar:ROOT}/examples/people.tsv' INTO TABLE people;

-- kettle-hive transforms/fullname.ktr --script --from people prints such lines.
ADD FILE ${hivevar:ROOT}/transforms/fullname.ktr;
SELECT TRANSFORM (firstname, lastname)
  USING 'kettle-hive fullname.ktr'
  AS (fullname string)
FROM people;
