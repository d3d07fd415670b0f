-- Answers false if fenced, and otherwise whether the lease stands, with the inbox.
local name, channel, process, token, stamp, page_size = take(), take(), take(), take(), take(), take()
local head = load(HEAD, name, '')

if head.stamp ~= stamp then
  if head.token ~= token then return false end

  local consumed = math.min(tonumber(take()), head.mail)
  if consumed > head.consumed then
    redis.call('LTRIM', INBOX, consumed - head.consumed, -1)
    set(head, 'consumed', consumed)
  end
  receive(head)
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

local kept = head.token == token
return { kept and 1 or 0, head.consumed, kept and page(head, page_size) or {} }
