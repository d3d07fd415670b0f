-- Answers false if fenced, and 0 if the lease is released. If it stands: 1 for an empty inbox, or else the number of
-- the last input consumed, with the inbox.

local INDEX = KEYS[#KEYS]

---Takes a commit's guess, if it has one, and says whether the commit stands. It writes nothing.
---@param head Head
---@param token string
---@return boolean
local function stands(head, token)
  if take() ~= 'guess' then return head.token == token end
  local replica, last_commit = take(), take()
  if head.stamp ~= last_commit or head.new ~= (last_commit == '') or head.mail > head.consumed then return false end
  if head.token ~= token and (head.token ~= '' or redis.call('EXISTS', EFFECTS) == 1) then return false end
  for _ = 1, take() do
    if not admit_envelope(head, take(), take()) then return false end
  end
  set(head, 'token', token)
  set(head, 'replica', replica)
  return true
end

---Takes a commit's arguments from after `consumed`, and applies it.
---@param head Head
---@param commit_id string
---@param channel string
---@param process string
local function apply(head, commit_id, channel, process)
  receive(head, admit(head))
  if take() == '1' then
    redis.call('UNLINK', JOURNAL, INDEX)
    redis.call('HDEL', HEAD, 'folded', 'snapshot')
  end
  local indexed = take()
  if indexed ~= '' then redis.call('APPEND', INDEX, indexed) end
  pour('RPUSH', JOURNAL)
  pour('HSET', HEAD)
  pour('HSET', EFFECTS)
  pour('HDEL', EFFECTS)
  change_records()

  local effect, wake, queue, hold, length = take(), take(), take(), take(), take()
  local has_input = head.mail > head.consumed
  local has_work = has_input or effect ~= '' or redis.call('EXISTS', EFFECTS) == 1
  set(head, 'stamp', commit_id)
  set(head, 'wake', wake)
  set(head, 'lane', queue)
  if effect > head.effect then set(head, 'effect', effect) end
  if hold == 'keep' or (hold == 'if_input' and has_input) then
    extend(head, length)
  else
    set(head, 'token', '')
    set(head, 'replica', '')
    set(head, 'ends', 0)
  end
  save(head, has_work)
  if head.token == '' and (has_work or hold == 'release') then notify(channel, process, head) end
end

local name, channel, process, token, page_size, commit_id = take(), take(), take(), take(), take(), take()
local head = load(HEAD, name, '')
if head.stamp ~= commit_id then
  if not stands(head, token) then return false end
  local consumed = math.min(tonumber(take()), head.mail)
  if consumed > head.consumed then
    redis.call('LTRIM', INBOX, consumed - head.consumed, '-1')
    set(head, 'consumed', consumed)
  end
  apply(head, commit_id, channel, process)
end
if head.token ~= token then return 0 end
return head.mail > head.consumed and { head.consumed, page(head, page_size) } or 1
