-- Comes before each script about an actor. `head.rs` holds the twin of these rules.
--
-- Lua's numbers are floats, so tokens and effect ids stay text; effect ids are padded, and so compare as numbers do.
-- Redis undoes nothing after an error, so each script checks first and writes last. '' stands for none.

local HEAD, DUE, INBOX, EFFECTS, JOURNAL, ACTORS, ONCE = unpack(KEYS, 1, 7)
-- Given only to a script that reads or changes records.
local ROWS, DETAILS, ENTRIES, TERMS = unpack(KEYS, 8, 11)

local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

---Its fields have the names that they are stored under.
---@class Head
---@field key string
---@field name string
---@field new boolean
---@field lane string its queue
---@field token string
---@field replica string
---@field ends integer
---@field stamp string the id of its last commit
---@field wake string
---@field mail integer the number of the last input
---@field consumed integer
---@field effect string the highest effect id
---@field entry string its member of DUE
---@field changes (string|integer)[] fields and values that are still to be saved

---@param key string
---@param name string
---@param first_queue string
---@return Head
local function load(key, name, first_queue)
  local f = redis.call('HMGET', key, 'lane', 'token', 'replica', 'ends', 'stamp', 'wake', 'mail', 'consumed', 'effect',
    'entry')
  return {
    key = key, name = name, new = not f[1], lane = f[1] or first_queue,
    token = f[2] or '', replica = f[3] or '', ends = tonumber(f[4] or 0), stamp = f[5] or '', wake = f[6] or '',
    mail = tonumber(f[7] or 0), consumed = tonumber(f[8] or 0), effect = f[9] or '', entry = f[10] or '',
    changes = f[1] and {} or { 'lane', first_queue },
  }
end

---Gives part of a list to a command, in batches that fit Lua's stack.
---@param command string
---@param key string
---@param list (string|integer)[]
---@param first integer
---@param last integer
local function call_with(command, key, list, first, last)
  for start = first, last, 1000 do
    redis.call(command, key, unpack(list, start, math.min(start + 999, last)))
  end
end

---@param head Head
---@param field string
---@param value string|integer
local function set(head, field, value)
  if head[field] == value then return end
  local changes = head.changes
  head[field], changes[#changes + 1], changes[#changes + 2] = value, field, value
end

---Rounds the lease's end up, so that most commits leave it, and with it DUE, as they are.
---@param head Head
---@param length string
local function extend(head, length)
  local grain = math.ceil((length + 1) / 32)
  set(head, 'ends', math.ceil((now + length) / grain) * grain)
end

---Writes what has changed, and moves the actor within DUE, where members sort by queue and then by time.
---@param head Head
---@param has_work boolean
local function save(head, has_work)
  local ready, entry = has_work and now or tonumber(head.wake), ''
  if ready then
    entry = head.lane .. '\0' .. string.format('%015d', math.max(ready, head.ends)) .. head.replica .. '\0' .. head.name
  end
  if entry ~= head.entry then
    if head.entry ~= '' then redis.call('ZREM', DUE, head.entry) end
    if entry ~= '' then redis.call('ZADD', DUE, '0', entry) end
    set(head, 'entry', entry)
  end
  if head.new then redis.call('ZADD', ACTORS, '0', head.name) end
  call_with('HSET', head.key, head.changes, 1, #head.changes)
end

---@param head Head
---@param limit string
---@return string[]
local function page(head, limit)
  return head.mail > head.consumed and redis.call('LRANGE', INBOX, 0, limit - 1) or {}
end

---@param commit_id string
---@param known string
---@return table|false # false if unchanged
local function history(commit_id, known)
  if commit_id ~= '' and commit_id == known then return false end
  local snapshot = redis.call('HMGET', HEAD, 'folded', 'snapshot')
  return { commit_id ~= '' and commit_id, snapshot[1], snapshot[2], redis.call('LRANGE', JOURNAL, snapshot[1] or 0, -1) }
end

---Tells other processes, if the ACL allows it: a sweep finds the actor anyway.
---@param channel string
---@param process string
---@param head Head
local function notify(channel, process, head)
  redis.pcall('PUBLISH', channel, process .. head.name)
end

local cursor = 0

---The next argument.
---@return string
local function take()
  cursor = cursor + 1
  return ARGV[cursor]
end

---Takes a count and that many arguments, and gives them to a command.
---@param command string
---@param key string
local function pour(command, key)
  local count = tonumber(take())
  call_with(command, key, ARGV, cursor + 1, cursor + count)
  cursor = cursor + count
end

---Notes an envelope's number, unless it is a repeat.
---@param head Head
---@param sender string
---@param number string
---@return boolean # whether it is new
local function admit_envelope(head, sender, number)
  local field = 'from:' .. sender
  local fresh = number > (head[field] or not head.new and redis.call('HGET', HEAD, field) or '')
  if fresh then set(head, field, number) end
  return fresh
end

---Takes a count and that many inputs, and notes what guards each against repeats.
---@param head Head
---@return string[] # those that are no repeats
local function admit(head)
  local inputs = {}
  for _ = 1, take() do
    local input, kind, once, bound = take(), take(), take(), take()
    local fresh
    if kind == 'key' then
      if not head.new then redis.call('ZREMRANGEBYSCORE', ONCE, '0', now) end
      fresh = redis.call('ZADD', ONCE, 'NX', now + bound, once) == 1
      redis.call('PEXPIRE', ONCE, bound)
    else
      fresh = admit_envelope(head, once, bound)
    end
    if fresh then inputs[#inputs + 1] = input end
  end
  return inputs
end

---@param head Head
---@param inputs string[]
local function receive(head, inputs)
  call_with('RPUSH', INBOX, inputs, 1, #inputs)
  set(head, 'mail', head.mail + #inputs)
end

---Adds a record to the list of each of its terms, or removes it from them.
---@param key string
---@param entry string|false its time in 15 digits, and then its terms, one to a line
---@param add boolean
local function list_under(key, entry, add)
  if not entry then return end
  for term in entry:sub(16):gmatch('[^\n]+') do
    local member = term .. '\0' .. entry:sub(1, 15) .. key
    if add then redis.call('ZADD', TERMS, '0', member) else redis.call('ZREM', TERMS, member) end
  end
end

---Takes a count and that many changes to records. The head names each record that its actor has.
local function change_records()
  for _ = 1, take() do
    local key, entry, row, has_detail, detail = take(), take(), take(), take(), take()
    local old = redis.call('HGET', ENTRIES, key)
    if old ~= entry then list_under(key, old, false) end
    if entry == '' then
      for _, hash in ipairs({ ROWS, DETAILS, ENTRIES }) do redis.call('HDEL', hash, key) end
      redis.call('HDEL', HEAD, 'record:' .. key)
    else
      if not old then redis.call('HSET', HEAD, 'record:' .. key, '') end
      if old ~= entry then
        list_under(key, entry, true)
        redis.call('HSET', ENTRIES, key, entry)
      end
      redis.call('HSET', ROWS, key, row)
      if has_detail == '1' then redis.call('HSET', DETAILS, key, detail) end
    end
  end
end

---@param key string
---@param first integer where in KEYS a partition's four keys for records begin
---@return table|false # its key, entry, row and detail
local function read_record(key, first)
  local rows, details, entries = unpack(KEYS, first, first + 2)
  local entry = redis.call('HGET', entries, key)
  return entry and { key, entry, redis.call('HGET', rows, key), redis.call('HGET', details, key) }
end

