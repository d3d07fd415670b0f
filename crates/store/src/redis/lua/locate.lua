-- KEYS has the entries of each partition to look in. Answers which of them has the record, counted from 0, or false.
for nth, entries in ipairs(KEYS) do
  if redis.call('HEXISTS', entries, ARGV[1]) == 1 then return nth - 1 end
end
return false
