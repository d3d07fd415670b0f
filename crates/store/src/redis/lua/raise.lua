-- Raises the format by one, unless another replica has done so.
if redis.call('GET', KEYS[1]) == take() then redis.call('INCR', KEYS[1]) end
