local name, key_lifetime = take(), take()
-- The cluster client may repeat a call whose answer was lost.
if redis.call('EXISTS', HEAD) == 1 then return end

pour('HSET', HEAD)
pour('RPUSH', INBOX)
pour('RPUSH', JOURNAL)
pour('HSET', EFFECTS)
pour('ZADD', ONCE)
redis.call('PEXPIRE', ONCE, key_lifetime)
change_records()

local head = load(HEAD, name, '')
head.new = true
save(head, redis.call('EXISTS', INBOX, EFFECTS) > 0)
