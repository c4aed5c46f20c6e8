-- With kettle-bridge installed, from the root of the checkout:
--   pig -x local -p ROOT=$PWD examples/pig_fullname.pig
-- Without a Pig of your own:
--   python -m tests.runtimes pig -p ROOT=$PWD examples/pig_fullname.pig

people = LOAD '$ROOT/examples/people.tsv' AS (firstname:chararray, lastname:chararray);

-- As a filter. `kettle-pig transforms/fullname.ktr --script --from people` prints such lines.
DEFINE fullname_filter `env kettle-pig fullname.ktr` SHIP('$ROOT/transforms/fullname.ktr');
streamed = STREAM people THROUGH fullname_filter AS (fullname:chararray);
DUMP streamed;

-- As a function.
SET pig.streaming.udf.python.command 'python3';
REGISTER '$ROOT/udfs/pig_udf.py' USING streaming_python;
called = FOREACH people GENERATE RunKettleTrans('$ROOT/transforms/fullname.ktr', firstname, lastname);
DUMP called;
