-- Passes sensor readings through a chain of generators that drop glitches, smooth the rest and raise alarms.
local READINGS = 3000000
local SENSORS, WINDOW = 16, 8
local wrap, yield = coroutine.wrap, coroutine.yield

local seed = 43
local function roll(sides)
  seed = seed * 48271 % 2147483647
  return seed % sides
end

local function readings(count)
  return wrap(function()
    local levels = {}
    for sensor = 0, SENSORS - 1 do levels[sensor] = 50.0 end
    for time = 0, count - 1 do
      local sensor = roll(SENSORS)
      levels[sensor] = levels[sensor] + ((roll(201) - 100) / 20 + (50 - levels[sensor]) * 0.05)
      yield(time, sensor, roll(50) == 0 and -999.0 or levels[sensor])
    end
  end)
end

local function only(source, keep)
  return wrap(function()
    for time, sensor, value in source do
      if keep(time, sensor, value) then yield(time, sensor, value) end
    end
  end)
end

local function smoothed(source)
  return wrap(function()
    local windows, sums = {}, {}
    for sensor = 0, SENSORS - 1 do windows[sensor], sums[sensor] = {}, 0.0 end
    for time, sensor, value in source do
      local window = windows[sensor]
      window[#window + 1] = value
      sums[sensor] = sums[sensor] + value
      if #window > WINDOW then sums[sensor] = sums[sensor] - table.remove(window, 1) end
      yield(time, sensor, sums[sensor] / #window)
    end
  end)
end

local function alarms(source, high, low)
  return wrap(function()
    local raised_at = {}
    for time, sensor, value in source do
      local since = raised_at[sensor]
      if since then
        if value < low then
          raised_at[sensor] = nil
          yield("cleared", sensor, time - since)
        end
      elseif value > high then
        raised_at[sensor] = time
        yield("raised", sensor, value)
      end
    end
  end)
end

local checksum = 0
local valid = only(readings(READINGS), function(_, _, value) return value > -100 end)
for kind, sensor, amount in alarms(smoothed(valid), 58, 54) do
  if kind == "raised" then
    checksum = (checksum * 31 + sensor + math.floor(amount * 100)) % 1000000007
  else
    checksum = (checksum * 37 + sensor * amount) % 1000000007
  end
end
print(string.format("%d", checksum))
