-- Comes before the scripts that commit.

---Takes a commit's arguments from after `consumed`, and applies it.
---@param head Head
---@param stamp string
---@param channel string
---@param process string
local function apply(head, stamp, channel, process)
  receive(head, admit(head))
  if take() == '1' then
    redis.call('UNLINK', JOURNAL)
    redis.call('HDEL', HEAD, 'folded', 'snapshot')
  end
  pour('RPUSH', JOURNAL)
  pour('HSET', HEAD)
  pour('HSET', EFFECTS)
  pour('HDEL', EFFECTS)

  local effect, wake, lane, hold, length = take(), take(), take(), take(), take()
  local has_mail = head.mail > head.consumed
  local has_work = has_mail or effect ~= '' or redis.call('EXISTS', EFFECTS) == 1
  set(head, 'stamp', stamp)
  set(head, 'wake', wake)
  set(head, 'lane', lane)
  if effect > head.effect then set(head, 'effect', effect) end
  if hold == 'keep' or (hold == 'mail' and has_mail) then
    extend(head, length)
  else
    set(head, 'token', '')
    set(head, 'replica', '')
    set(head, 'ends', 0)
  end
  save(head, has_work)
  if head.token == '' and (has_work or hold == 'release') then stir(channel, process, head) end
end

---0 if the lease is released. If it stands, 1 or else the number of the last input consumed with the inbox.
---@param head Head
---@param token string
---@param page_size string
---@return integer|table
local function committed(head, token, page_size)
  if head.token ~= token then return 0 end
  return head.mail > head.consumed and { head.consumed, page(head, page_size) } or 1
end

