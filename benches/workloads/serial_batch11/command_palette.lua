-- Filters an editor's commands as each letter is typed: scores fuzzy matches, ranks them, and marks the best few.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local VERBS = { "Open", "Close", "Toggle", "Rename", "Export", "Bake", "Select", "Align", "Reload" }
local KINDS = { "Active", "Hidden", "Linked", "Recent", "Parent", "Nested", "Shared" }
local NOUNS = { "Scene", "Layer", "Prefab", "Material", "Light Probe", "Timeline", "Nav Mesh", "Sprite" }

local commands = {}
for _, verb in ipairs(VERBS) do
    for _, kind in ipairs(KINDS) do
        for _, noun in ipairs(NOUNS) do
            local title = verb .. " " .. kind .. " " .. noun
            commands[#commands + 1] = { title = title, lower = title:lower(), uses = 0 }
        end
    end
end

local function is_upper(byte) return byte >= 65 and byte <= 90 end

local function fuzzy_match(index, query)
    local command = commands[index]
    local score, positions, from = math.min(command.uses, 5), {}, 1
    for i = 1, #query do
        local at = command.lower:find(query:sub(i, i), from, true)
        if not at then return nil end
        if is_upper(command.title:byte(at)) then score = score + 8 end
        score = score + (at == from and 5 or from - at)
        positions[i] = at
        from = at + 1
    end
    return { index = index, score = score, positions = positions }
end

local function highlight(title, positions)
    local parts, from = {}, 1
    for i, at in ipairs(positions) do
        parts[i] = title:sub(from, at - 1) .. "[" .. title:sub(at, at) .. "]"
        from = at + 1
    end
    return table.concat(parts) .. title:sub(from)
end

local function is_better(a, b)
    if a.score ~= b.score then return a.score > b.score end
    return a.index < b.index
end

local found, matched, shown = 0, 0, 0
for _ = 1, 700 do
    local wanted, typed, matches = roll(#commands) + 1, "", nil
    for word in commands[wanted].lower:gmatch("%S+") do typed = typed .. word:sub(1, 1 + roll(3)) end
    for length = 1, #typed do
        local query = typed:sub(1, length)
        matches = {}
        for i = 1, #commands do
            local match = fuzzy_match(i, query)
            if match then matches[#matches + 1] = match end
        end
        table.sort(matches, is_better)
        matched = matched + #matches
        for i = 1, math.min(#matches, 8) do
            shown = shown + #highlight(commands[matches[i].index].title, matches[i].positions)
        end
    end
    if matches[1].index == wanted then found = found + 1 end
    commands[wanted].uses = commands[wanted].uses + 1
end
print(found .. " " .. matched .. " " .. shown)
