local name, first_queue, channel, process = take(), take(), take(), take()
local head = load(HEAD, name, first_queue)
local inputs = admit(head)
if #inputs == 0 then return 0 end
receive(head, inputs)
save(head, true)
notify(channel, process, head)
return 1
