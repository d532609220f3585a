-- Compiles the searches of an auction house into closures, and runs them over listings whose fields are untyped.
local seed = 1
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local kinds = { "sword", "bow", "helm", "ring", "staff" }
local tags = { "rare", "cursed", "fire", "frost", "bound", "ancient" }
local stats = { "price", "level", "damage" }

local function make_listing()
    local listing = { kind = kinds[1 + roll(5)], price = roll(100), level = roll(100) }
    if roll(2) == 0 then listing.damage = roll(100) end
    listing.tags = {}
    for i = 1, roll(4) do listing.tags[i] = tags[1 + roll(6)] end
    return listing
end

local function make_search(depth)
    local choice = depth == 0 and roll(3) or 3 + roll(3)
    if choice == 0 then return { "is", "kind", kinds[1 + roll(5)] } end
    if choice == 1 then return { "below", stats[1 + roll(3)], roll(100) } end
    if choice == 2 then return { "has", "tags", tags[1 + roll(6)] } end
    if choice == 3 then return { "not", make_search(depth - 1) } end
    if choice == 4 then return { "all", make_search(depth - 1), make_search(depth - 1) } end
    return { "any", make_search(depth - 1), make_search(depth - 1), make_search(depth - 1) }
end

local function compile(search)
    local op = search[1]
    if op == "not" or op == "all" or op == "any" then
        local tests = {}
        for i = 2, #search do tests[i - 1] = compile(search[i]) end
        if op == "not" then return function(listing) return not tests[1](listing) end end
        if op == "all" then
            return function(listing)
                for _, test in ipairs(tests) do
                    if not test(listing) then return false end
                end
                return true
            end
        end
        return function(listing)
            for _, test in ipairs(tests) do
                if test(listing) then return true end
            end
            return false
        end
    end
    local field, wanted = search[2], search[3]
    if op == "is" then return function(listing) return listing[field] == wanted end end
    if op == "below" then return function(listing) return listing[field] ~= nil and listing[field] < wanted end end
    return function(listing)
        for _, item in ipairs(listing[field]) do
            if item == wanted then return true end
        end
        return false
    end
end

local listings = {}
for i = 1, 3000 do listings[i] = make_listing() end

local checksum = 0
for _ = 1, 1200 do
    local test = compile(make_search(1 + roll(3)))
    local cheapest, found = {}, 0
    for _, listing in ipairs(listings) do
        if test(listing) then
            found = found + 1
            local kind = listing.kind
            if listing.price < (cheapest[kind] or 100) then cheapest[kind] = listing.price end
        end
    end
    local sum = 0
    for _, price in pairs(cheapest) do sum = sum + price end
    checksum = (checksum * 31 + found + sum) % 1000000007
end
print(checksum)
