local records = {}
for _, field in ipairs(redis.call('HKEYS', HEAD)) do
  if field:sub(1, 7) == 'record:' then records[#records + 1] = read_record(field:sub(8), 8) or nil end
end

return {
  redis.call('HGETALL', HEAD),
  redis.call('LRANGE', INBOX, 0, -1),
  redis.call('LRANGE', JOURNAL, 0, -1),
  redis.call('HGETALL', EFFECTS),
  redis.call('ZRANGE', ONCE, 0, -1, 'WITHSCORES'),
  records,
}
