-- Picks a version of each mod in a pack so that all their version ranges hold, and backtracks when two conflict.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local function is_older(a, b)
    if a.major ~= b.major then return a.major < b.major end
    return a.minor < b.minor
end

local function allows(need, found)
    if is_older(found, need.version) then return false end
    return need.rule == ">=" or found.major == need.version.major
end

local function parse_need(text)
    local name, rule, major, minor = text:match("(%S+) (%S+) (%d+)%.(%d+)")
    return { name = name, rule = rule, version = { major = tonumber(major), minor = tonumber(minor) } }
end

local function random_need(below)
    return string.format("mod%d %s %d.%d", roll(below), roll(3) == 0 and "^" or ">=", 1 + roll(3), roll(3))
end

local registry = {}
for i = 0, 119 do
    local releases = {}
    for major = 3, 1, -1 do
        for minor = 2 + roll(3), 0, -1 do
            local needs = {}
            for n = 1, i < 10 and 0 or roll(4) do needs[n] = parse_need(random_need(i)) end
            releases[#releases + 1] = { version = { major = major, minor = minor }, needs = needs }
        end
    end
    registry["mod" .. i] = releases
end

local function solve(solver, at)
    local needs, chosen = solver.needs, solver.chosen
    local need = needs[at]
    if not need then return true end
    if chosen[need.name] then return allows(need, chosen[need.name]) and solve(solver, at + 1) end
    local known = #needs
    for _, release in ipairs(registry[need.name]) do
        if solver.tries >= 400 then break end
        if allows(need, release.version) then
            solver.tries = solver.tries + 1
            chosen[need.name] = release.version
            for i, more in ipairs(release.needs) do needs[known + i] = more end
            if solve(solver, at + 1) then return true end
            for i = #needs, known + 1, -1 do needs[i] = nil end
            chosen[need.name] = nil
        end
    end
    return false
end

local solved, tries, locked = 0, 0, 0
for _ = 1, 12000 do
    local solver = { needs = {}, chosen = {}, tries = 0 }
    for n = 1, 4 do solver.needs[n] = parse_need(random_need(120)) end
    if solve(solver, 1) then
        solved = solved + 1
        local lines = {}
        for name, version in pairs(solver.chosen) do
            lines[#lines + 1] = string.format("%s %d.%d", name, version.major, version.minor)
        end
        table.sort(lines)
        local text = table.concat(lines, "\n")
        for i = 1, #text do locked = (locked * 31 + text:byte(i)) % 1000000007 end
    end
    tries = tries + solver.tries
end
print(solved .. " " .. tries .. " " .. locked)
