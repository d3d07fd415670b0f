-- Answers false if refused, and otherwise what is held.
local name, first_queue, channel, process = take(), take(), take(), take()
local replica, token, length, known, page_size = take(), take(), take(), take(), take()
local head = load(HEAD, name, first_queue)

local in_queue = false
for _ = 1, take() do in_queue = take() == head.lane or in_queue end
local inputs = admit(head)
if not in_queue or (head.ends > now and head.replica ~= replica) then
  if #inputs > 0 then
    receive(head, inputs)
    save(head, true)
    notify(channel, process, head)
  end
  return false
end

set(head, 'token', token)
set(head, 'replica', replica)
local effects = head.new and {} or redis.call('HGETALL', EFFECTS)
receive(head, inputs)
extend(head, length)
save(head, head.mail > head.consumed or #effects > 0)
local past = head.new and { false, false, false, {} } or history(head.stamp, known)
return { past, head.consumed, page(head, page_size), effects, '0' .. head.effect }
