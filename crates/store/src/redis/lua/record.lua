-- KEYS has the four keys for records of each partition to look in.
for first = 1, #KEYS, 4 do
  local record = read_record(ARGV[1], first)
  if record then return record end
end
return false
