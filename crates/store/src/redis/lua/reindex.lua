-- Replaces an actor's index, unless it has committed since. Only the head and the index are given as keys.
if (redis.call('HGET', HEAD, 'stamp') or '') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[2], ARGV[2])
return 1
