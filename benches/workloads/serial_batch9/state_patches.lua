-- Finds what changed between snapshots of a game's untyped state, and patches a spectator's copy to match.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local ITEMS = { "rope", "torch", "arrow", "bread", "key", "gem" }
local MOODS = { "idle", "walking", "fighting", "asleep" }

local function copy(value)
    if type(value) ~= "table" then return value end
    local result = {}
    for key, part in pairs(value) do result[key] = copy(part) end
    return result
end

-- A patch whose value is nil removes its key.
local function diff(before, after, path, patches)
    if type(before) == "table" and type(after) == "table" then
        local depth = #path + 1
        for key, value in pairs(after) do
            path[depth] = key
            diff(before[key], value, path, patches)
        end
        for key in pairs(before) do
            if after[key] == nil then
                path[depth] = key
                patches[#patches + 1] = { path = { unpack(path) } }
            end
        end
        path[depth] = nil
    elseif before ~= after then
        patches[#patches + 1] = { path = { unpack(path) }, value = copy(after) }
    end
end

local function apply(node, patch)
    local path = patch.path
    for depth = 1, #path - 1 do node = node[path[depth]] end
    node[path[#path]] = patch.value
end

local function weigh(value)
    local kind = type(value)
    if kind == "number" then return value end
    if kind == "string" then return #value end
    if kind == "boolean" then return value and 1 or 0 end
    local total = 0
    for key, part in pairs(value) do total = total + #key + weigh(part) end
    return total
end

local function spawn()
    local hp = 50 + roll(50)
    return { hp = hp, mood = "idle", seen = false, at = { x = roll(500), y = roll(500) }, bag = { bread = 1 } }
end

local world = {}
for i = 0, 59 do world["unit" .. i] = spawn() end
local spectator = copy(world)
local count, sent = 0, 0
for _ = 1, 18000 do
    for _ = 1, 25 do
        local name = "unit" .. roll(60)
        local unit, kind = world[name], roll(8)
        if kind == 0 then
            unit.hp = unit.hp - roll(30)
        elseif kind == 1 then
            unit.mood = MOODS[roll(4) + 1]
        elseif kind == 2 then
            unit.seen = not unit.seen
        elseif kind == 3 then
            local item = ITEMS[roll(6) + 1]
            unit.bag[item] = (unit.bag[item] or 0) + 1
        elseif kind == 4 then
            unit.bag[ITEMS[roll(6) + 1]] = nil
        else
            unit.at.x = unit.at.x + roll(3)
            unit.at.y = unit.at.y + roll(3)
        end
        if unit.hp <= 0 then world[name] = spawn() end
    end
    local patches = {}
    diff(spectator, world, {}, patches)
    for _, patch in ipairs(patches) do
        apply(spectator, patch)
        sent = sent + #table.concat(patch.path, "/") + (patch.value == nil and 0 or weigh(patch.value))
    end
    count = count + #patches
end
print(count .. " " .. sent .. " " .. weigh(spectator))
