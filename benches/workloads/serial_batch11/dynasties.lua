-- Ages the noble families of a realm through births and deaths, and passes each title to the nearest living heir.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local NAMES = { "Aldric", "Berta", "Cedric", "Edith", "Godwin", "Hilda", "Osric", "Maud" }

local function new_person(born, parent)
    return { name = NAMES[roll(8) + 1], born = born, parent = parent, children = {}, is_alive = true }
end

local function walk(person, skipped)
    for _, child in ipairs(person.children) do
        if child ~= skipped then
            coroutine.yield(child)
            walk(child)
        end
    end
end

local function descendants(person, skipped) return coroutine.wrap(function() walk(person, skipped) end) end

local function find_heir(late, year)
    local elder, searched = late, nil
    while elder do
        for kin in descendants(elder, searched) do
            if kin.is_alive and year - kin.born >= 16 then return kin end
        end
        elder, searched = elder.parent, elder
    end
end

local successions, extinctions, written = 0, 0, 0
for _ = 1, 36 do
    local living, titles, chronicle = {}, {}, {}
    for i = 1, 80 do
        living[i] = new_person(-20)
        titles[i] = { land = "County " .. i - 1, holder = living[i], reigns = {} }
    end
    for year = 0, 499 do
        local survivors, newborn = {}, {}
        for _, person in ipairs(living) do
            local age = year - person.born
            if age >= 18 and age < 45 and roll(#living) < 25 then
                local child = new_person(year, person)
                table.insert(person.children, child)
                newborn[#newborn + 1] = child
            end
            if roll(1000) < (age < 50 and 8 or 80) then person.is_alive = false end
            if person.is_alive then survivors[#survivors + 1] = person end
        end
        living = survivors
        for _, child in ipairs(newborn) do living[#living + 1] = child end
        for _, title in ipairs(titles) do
            if not title.holder.is_alive then
                local heir = find_heir(title.holder, year)
                if heir then successions = successions + 1 else extinctions = extinctions + 1 end
                title.holder = heir or living[roll(#living) + 1]
                local name = title.holder.name
                title.reigns[name] = (title.reigns[name] or 0) + 1
                table.insert(chronicle, string.format("%d: %s %d takes %s", year, name, title.reigns[name], title.land))
            end
        end
    end
    written = written + #table.concat(chronicle, "\n")
end
print(successions .. " " .. extinctions .. " " .. written)
