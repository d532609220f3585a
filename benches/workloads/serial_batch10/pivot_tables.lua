-- Cross-tabulates untyped match records by any two fields, with a chosen aggregate, and draws each table as text.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local HEROES = { "archer", "bard", "cleric", "druid", "knight", "monk", "rogue", "wizard" }
local ARENAS = { "canyon", "docks", "forest", "ruins", "tundra" }
local FIELDS = { "hero", "arena", "rank", "won", "clan" }
local MEASURES = { "kills", "gold", "healing" }

local records = {}
for i = 1, 4000 do
    local record = { hero = HEROES[roll(8) + 1], arena = ARENAS[roll(5) + 1], rank = 1 + roll(12), won = roll(2) == 0 }
    record.kills = roll(25)
    record.gold = 500 + roll(9000)
    if roll(3) == 0 then record.healing = roll(4000) end
    if roll(4) > 0 then record.clan = "clan " .. roll(15) end
    records[i] = record
end

local aggregates = {}
function aggregates.count(values) return #values end
function aggregates.mean(values)
    local sum = 0
    for _, value in ipairs(values) do sum = sum + value end
    return math.floor(sum / #values)
end
function aggregates.best(values)
    local best = values[1]
    for _, value in ipairs(values) do best = math.max(best, value) end
    return best
end
function aggregates.distinct(values)
    local seen, count = {}, 0
    for _, value in ipairs(values) do
        if not seen[value] then seen[value], count = true, count + 1 end
    end
    return count
end

local function label(record, field) return record[field] == nil and "(none)" or tostring(record[field]) end

local function sorted_keys(map)
    local keys = {}
    for key in pairs(map) do keys[#keys + 1] = key end
    table.sort(keys)
    return keys
end

local function pivot(down, across, measure, aggregate)
    local cells, seen = {}, {}
    for _, record in ipairs(records) do
        if record[measure] then
            local row, column = label(record, down), label(record, across)
            seen[column] = true
            cells[row] = cells[row] or {}
            local values = cells[row][column] or {}
            cells[row][column] = values
            values[#values + 1] = record[measure]
        end
    end
    local columns, out = sorted_keys(seen), { string.format("%-10s", down) }
    for _, column in ipairs(columns) do out[#out + 1] = string.format("%9s", column) end
    out[#out + 1] = "\n"
    for _, row in ipairs(sorted_keys(cells)) do
        out[#out + 1] = string.format("%-10s", row)
        for _, column in ipairs(columns) do
            local values = cells[row][column]
            out[#out + 1] = string.format("%9s", values and aggregates[aggregate](values) or "-")
        end
        out[#out + 1] = "\n"
    end
    return table.concat(out)
end

local length, digest = 0, 0
for _ = 1, 200 do
    for _, aggregate in ipairs({ "count", "mean", "best", "distinct" }) do
        local text = pivot(FIELDS[roll(5) + 1], FIELDS[roll(5) + 1], MEASURES[roll(3) + 1], aggregate)
        length = length + #text
        for i = 1, #text do digest = (digest * 31 + text:byte(i)) % 1000000007 end
    end
end
print(length .. " " .. digest)
