-- Each key is a partition's DUE. Answers the time, the next due time, and each due actor after its time.
local limit, replica, reach = tonumber(ARGV[1]), ARGV[2], ARGV[3]
local found, next_due = {}, false
-- A lease's end is rounded up by less than a thirtieth of its length.
reach = math.ceil(reach * 31 / 30)
local after_now, after_reach = string.format('%015d', now + 1), string.format('%015d', now + reach + 1)

---@param key string
---@param queue string with its closing zero byte
local function sweep(key, queue)
  local queue_end = '(' .. queue .. ':'
  local function time_of(entry) return entry and tonumber(entry:sub(#queue + 1, #queue + 15)) end
  local function gather(from, to, count, holder)
    for _, entry in ipairs(redis.call('ZRANGEBYLEX', key, '[' .. queue .. from, '(' .. queue .. to, 'LIMIT', 0, count)) do
      local gap = entry:find('\0', #queue + 16, true)
      if not holder or entry:sub(#queue + 16, gap - 1) == holder then
        found[#found + 1] = time_of(entry)
        found[#found + 1] = entry:sub(gap + 1)
      end
    end
  end

  local first = time_of(redis.call('ZRANGEBYLEX', key, '[' .. queue, queue_end, 'LIMIT', 0, 1)[1])
  if first and first <= now then
    gather('', after_now, limit)
    first = time_of(redis.call('ZRANGEBYLEX', key, '[' .. queue .. after_now, queue_end, 'LIMIT', 0, 1)[1])
  end
  if first then
    next_due = math.min(first, next_due or first)
    if replica ~= '' then gather(after_now, after_reach, -1, replica) end
  end
end

for _, key in ipairs(KEYS) do
  if redis.call('EXISTS', key) == 1 then
    for i = 4, #ARGV do sweep(key, ARGV[i] .. '\0') end
  end
end
return { now, next_due, found }
