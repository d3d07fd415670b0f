local name, first_lane, channel, process = take(), take(), take(), take()
local head = load(HEAD, name, first_lane)
local inputs = admit(head)
if #inputs == 0 then return 0 end
receive(head, inputs)
save(head, true)
stir(channel, process, head)
return 1
