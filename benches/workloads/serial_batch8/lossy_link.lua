-- Sends downloads over a network that drops and delays packets, with a coroutine for each that resends losses.
local seed = 2024
local function below(n)
  seed = seed * 48271 % 2147483647
  return seed % n
end

local DATA, ACK = 1, 2

local Link = {}
Link.__index = Link
function Link:send(packet)
  self.sent = self.sent + 1
  if below(100) >= 12 then
    local time = self.now + 2 + below(5)
    local due = self.arrivals[time]
    if due then due[#due + 1] = packet else self.arrivals[time] = { packet } end
  end
end

local packets, digest = 0, 0

local function download(length)
  return coroutine.wrap(function()
    local link = setmetatable({ arrivals = {}, now = 0, sent = 0 }, Link)
    local resend_at, is_acked, early = {}, {}, {}
    for number = 0, length - 1 do resend_at[number], is_acked[number] = 0, false end
    local oldest, expected, hash = 0, 0, 0
    while oldest < length do
      for number = oldest, math.min(oldest + 16, length) - 1 do
        if not is_acked[number] and resend_at[number] <= link.now then
          link:send({ kind = DATA, number = number, payload = (number * 37 + length) % 256 })
          resend_at[number] = link.now + 12
        end
      end
      local due = link.arrivals[link.now]
      if due then
        for _, packet in ipairs(due) do
          if packet.kind == DATA then
            if packet.number >= expected then early[packet.number] = packet.payload end
            link:send({ kind = ACK, number = packet.number })
          else
            is_acked[packet.number] = true
          end
        end
        link.arrivals[link.now] = nil
      end
      while early[expected] do
        hash = (hash * 31 + early[expected]) % 1000003
        early[expected] = nil
        expected = expected + 1
      end
      while oldest < length and is_acked[oldest] do oldest = oldest + 1 end
      link.now = link.now + 1
      coroutine.yield(true)
    end
    packets = packets + link.sent
    digest = digest + hash
    return false
  end)
end

local slots, finished = {}, 0
for i = 1, 64 do slots[i] = download(50 + below(400)) end
for _ = 1, 13000 do
  for i, slot in ipairs(slots) do
    if not slot() then
      finished = finished + 1
      slots[i] = download(50 + below(400))
    end
  end
end
print(string.format("%d %d %d", finished, packets, digest))
