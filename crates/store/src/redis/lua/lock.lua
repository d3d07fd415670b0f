-- Takes or extends the lock on imports, if it has the expected holder. Answers whether it is ours.
local expected, token, length = take(), take(), take()
local holder = redis.call('GET', KEYS[1]) or ''
if holder ~= expected and holder ~= token then return 0 end
redis.call('SET', KEYS[1], token, 'PX', length)
return 1
