-- Answers false if fenced.
local name, channel, process, token, page_size, stamp = take(), take(), take(), take(), take(), take()
local head = load(HEAD, name, '')
if head.stamp ~= stamp then
  if head.token ~= token then return false end
  local consumed = math.min(tonumber(take()), head.mail)
  if consumed > head.consumed then
    redis.call('LTRIM', INBOX, consumed - head.consumed, '-1')
    set(head, 'consumed', consumed)
  end
  apply(head, stamp, channel, process)
end
return committed(head, token, page_size)
