-- Answers the replica whose lease is live, or false.
local head = load(HEAD, '', '')
return head.ends > now and head.replica
