-- Reads the G-code of milling jobs, and estimates how long each takes on a machine that slows down for corners.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local sqrt, min, max, format = math.sqrt, math.min, math.max, string.format
local ACCELERATION = 400

local function make_job()
    local lines = { "G90 ; absolute\nG1 F1200\n" }
    for i = 0, 1499 do
        local kind, line = roll(12), nil
        if kind == 0 then
            line = format("G0 Z%d.%d ; lift\n", roll(20), roll(10))
        elseif kind == 1 then
            line = format("G1 F%d\n", 600 + roll(40) * 100)
        elseif kind == 2 then
            line = roll(2) == 0 and "G90\n" or "G91\n"
        elseif kind == 3 then
            line = format("; pass %d\n", i)
        else
            line = format("G1 X%d.%02d Y%d.%02d\n", roll(40) - 20, roll(100), roll(40) - 20, roll(100))
        end
        lines[#lines + 1] = line
    end
    return table.concat(lines)
end

local function parse(text)
    local moves = {}
    local x, y, z, feed, is_relative = 0, 0, 0, 10, false
    for line in text:gmatch("[^\n]+") do
        local words = {}
        for letter, number in line:match("^[^;]*"):gmatch("(%a)(%S+)") do words[letter] = tonumber(number) end
        local code = words.G
        if code == 90 or code == 91 then is_relative = code == 91 end
        if words.F then feed = words.F / 60 end
        local dx = is_relative and (words.X or 0) or (words.X or x) - x
        local dy = is_relative and (words.Y or 0) or (words.Y or y) - y
        local dz = is_relative and (words.Z or 0) or (words.Z or z) - z
        local length = sqrt(dx * dx + dy * dy + dz * dz)
        if length >= 1e-6 then
            moves[#moves + 1] = {
                dx = dx / length, dy = dy / length, dz = dz / length,
                length = length, feed = code == 0 and 100 or feed, entry = 0,
            }
            x, y, z = x + dx, y + dy, z + dz
        end
    end
    return moves
end

local function estimate(moves)
    for i = 2, #moves do
        local a, b = moves[i - 1], moves[i]
        local corner = min(a.feed, b.feed) * max(0, a.dx * b.dx + a.dy * b.dy + a.dz * b.dz)
        b.entry = min(corner, sqrt(a.entry * a.entry + 2 * ACCELERATION * a.length))
    end
    local seconds, exit = 0, 0
    for i = #moves, 1, -1 do
        local move = moves[i]
        local entry = min(move.entry, sqrt(exit * exit + 2 * ACCELERATION * move.length))
        local ends = (entry * entry + exit * exit) / 2
        local peak = min(move.feed, sqrt(ACCELERATION * move.length + ends))
        local ramps = (2 * peak - entry - exit) / ACCELERATION
        seconds = seconds + ramps + (move.length - (peak * peak - ends) / ACCELERATION) / peak
        exit = entry
    end
    return seconds
end

local count, seconds = 0, 0
for _ = 1, 300 do
    local moves = parse(make_job())
    count = count + #moves
    seconds = seconds + estimate(moves)
end
print(format("%d %.1f", count, seconds))
