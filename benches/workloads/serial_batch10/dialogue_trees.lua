-- Plays through a branching dialogue, whose choices test and change the story's flags, and keeps the transcripts.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local TOPICS = { "sword", "debt", "map", "oath", "ring", "rumour", "key", "letter" }
local SPEAKERS = { "Smith", "Guard", "Witch", "Mayor" }
local function topic() return TOPICS[roll(#TOPICS) + 1] end

local function write_story(scenes)
    local lines = {}
    for i = 0, scenes - 1 do
        lines[#lines + 1] = "== scene_" .. i
        for _ = 0, roll(3) do
            lines[#lines + 1] = SPEAKERS[roll(4) + 1] .. ": What of the " .. topic() .. ", @hero?"
        end
        for n = 1 + roll(3), 0, -1 do
            local line = "* Ask about the " .. topic() .. " | to scene_" .. roll(scenes)
            if n > 0 then line = line .. " | needs " .. topic() end
            if roll(2) == 0 then line = line .. " | gives " .. topic() end
            lines[#lines + 1] = line
        end
    end
    return table.concat(lines, "\n")
end

local function parse(text)
    local scenes, current = {}, nil
    for line in text:gmatch("[^\n]+") do
        if line:sub(1, 3) == "== " then
            current = { lines = {}, choices = {} }
            scenes[line:sub(4)] = current
        elseif line:sub(1, 2) == "* " then
            local choice = { text = line:match("^%* (.-) |") }
            for word, name in line:gmatch("| (%S+) (%S+)") do choice[word] = name end
            table.insert(current.choices, choice)
        else
            table.insert(current.lines, line)
        end
    end
    return scenes
end

local written, explored, kept = 0, 0, 0
for _ = 1, 20 do
    local scenes = parse(write_story(300))
    for player = 0, 299 do
        local hero, flags, seen, transcript, at = "Hero" .. player, {}, {}, {}, "scene_0"
        for _ = 1, 80 do
            local scene = scenes[at]
            if not seen[at] then
                seen[at] = true
                explored = explored + 1
                for _, line in ipairs(scene.lines) do transcript[#transcript + 1] = line:gsub("@hero", hero) end
            end
            local open = {}
            for _, choice in ipairs(scene.choices) do
                if not choice.needs or (flags[choice.needs] or 0) > 0 then open[#open + 1] = choice end
            end
            local picked = open[roll(#open) + 1]
            if picked.needs then flags[picked.needs] = flags[picked.needs] - 1 end
            if picked.gives then flags[picked.gives] = (flags[picked.gives] or 0) + 1 end
            transcript[#transcript + 1] = hero .. ": " .. picked.text
            at = picked.to
        end
        written = written + #table.concat(transcript, "\n")
        for _, count in pairs(flags) do kept = kept + count end
    end
end
print(written .. " " .. explored .. " " .. kept)
