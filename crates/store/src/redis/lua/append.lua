local name, first_lane, channel, process = take(), take(), take(), take()
local head = load(HEAD, name, first_lane)
if receive(head) == 0 then return 0 end
save(head, true)
stir(channel, process, head)
return 1
