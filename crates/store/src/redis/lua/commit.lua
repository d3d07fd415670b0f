-- Answers false if fenced.
local name, channel, process, token, page_size, stamp = take(), take(), take(), take(), take(), take()
local head = load(HEAD, name, '')
if head.stamp ~= stamp then
  if head.token ~= token then return false end
  apply(head, stamp, math.min(tonumber(take()), head.mail), channel, process)
end
return committed(head, token, page_size)
