-- Answers false if refused, and otherwise the history, the inbox, the effects and the highest effect id.
local name, first_lane, channel, process = take(), take(), take(), take()
local replica, token, length, known, page_size = take(), take(), take(), take(), take()
local head, in_lane = load(HEAD, name, first_lane), false
for _ = 1, take() do in_lane = take() == head.lane or in_lane end
local brought = receive(head)
if not in_lane or (head.ends > now and head.replica ~= replica) then
  if brought then
    save(head, true)
    stir(channel, process, head)
  end
  return false
end

local effects = redis.call('HGETALL', EFFECTS)
set(head, 'token', token)
set(head, 'replica', replica)
extend(head, length)
save(head, head.mail > head.consumed or #effects > 0)
return { history(head.stamp, known), head.consumed, page(head, page_size), effects, '0' .. head.effect }
