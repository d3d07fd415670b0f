-- KEYS has the four keys for records of each partition to look in. Answers with the time, key and row of the latest
-- records. Ties for the last place all stay in, as Lua orders text by the server's locale.
local limit, floor, before = tonumber(ARGV[1]), tonumber(ARGV[2]), ARGV[3]
local found, seen = {}, {}

---Drops what can no longer be on the page, and spares the next lists from giving any such.
local function trim()
  if #found < limit then return end
  table.sort(found, function(a, b) return a[1] > b[1] end)
  floor = found[limit][1]
  while found[#found][1] < floor do found[#found] = nil end
end

local trim_at = limit
for first = 1, #KEYS, 4 do
  for nth = 4, #ARGV do
    local start = ARGV[nth] .. '\0'
    local least = '[' .. start .. string.format('%015d', floor)
    for _, member in ipairs(redis.call('ZREVRANGEBYLEX', KEYS[first + 3], '(' .. start .. before, least, 'LIMIT', 0, limit)) do
      local key = member:sub(#start + 16)
      if not seen[key] then
        seen[key] = true
        found[#found + 1] = { tonumber(member:sub(#start + 1, #start + 15)), key, KEYS[first] }
      end
    end
    if #found >= trim_at then
      trim()
      trim_at = 2 * #found
    end
  end
end
trim()
for _, record in ipairs(found) do record[3] = redis.call('HGET', record[3], record[2]) end
return found
