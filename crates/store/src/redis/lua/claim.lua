-- Answers what `committed` does for a right guess, false if refused, and otherwise what is held.
local name, first_lane, channel, process = take(), take(), take(), take()
local replica, token, length, known, page_size, guess = take(), take(), take(), take(), take(), take()
local head, in_lane = load(HEAD, name, first_lane), false
if guess ~= '' and head.stamp == guess then return committed(head, token, page_size) end

for _ = 1, take() do in_lane = take() == head.lane or in_lane end
local inputs, all_are_new = admit(head)
if not in_lane or (head.ends > now and head.replica ~= replica) then
  if #inputs > 0 then
    receive(head, inputs)
    save(head, true)
    stir(channel, process, head)
  end
  return false
end

set(head, 'token', token)
set(head, 'replica', replica)
local effects = head.new and {} or redis.call('HGETALL', EFFECTS)
if guess ~= '' then
  local is_known = head.stamp == known and (known ~= '' or head.new)
  local done, ends_all = {}, true
  for _ = 1, take() do done[take()] = true end
  for i = 1, #effects, 2 do ends_all = ends_all and done[effects[i]] end
  if is_known and all_are_new and head.mail == head.consumed and ends_all then
    set(head, 'mail', head.mail + #inputs)
    set(head, 'consumed', head.mail)
    apply(head, guess, channel, process)
    return committed(head, token, page_size)
  end
  known = ''
end
receive(head, inputs)
extend(head, length)
save(head, head.mail > head.consumed or #effects > 0)
local past = head.new and { false, false, false, {} } or history(head.stamp, known)
return { past, head.consumed, page(head, page_size), effects, '0' .. head.effect }
