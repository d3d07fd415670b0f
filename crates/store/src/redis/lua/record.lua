-- KEYS has one partition's four keys for records.
return read_record(ARGV[1], 1)
