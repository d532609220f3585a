-- Invents place names from a Markov chain of letters that it trains on samples, and rejects repeats and banned parts.
local seed = 1
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local Followers = {}
Followers.__index = Followers

function Followers.new() return setmetatable({ total = 0, counts = {}, letters = {} }, Followers) end

function Followers:add(letter)
    if not self.counts[letter] then table.insert(self.letters, letter) end
    self.counts[letter] = (self.counts[letter] or 0) + 1
    self.total = self.total + 1
end

function Followers:pick()
    local rest = roll(self.total)
    for _, letter in ipairs(self.letters) do
        rest = rest - self.counts[letter]
        if rest < 0 then return letter end
    end
    return "$"
end

local syllables = {}
for word in ("ar bel cor dun el fen gar hol is kel lor mar nor os pen quin ros stan thor ul ven wick"):gmatch("%a+") do
    syllables[#syllables + 1] = word
end
local banned = { "rr", "isis", "elel", "nn" }

local function is_banned(name)
    for _, part in ipairs(banned) do
        if name:find(part, 1, true) then return true end
    end
    return false
end

local checksum, rejected = 0, 0
for _ = 1, 65 do
    local chain, taken = {}, {}
    for _ = 1, 400 do
        local name = ""
        for _ = 1, 2 + roll(3) do name = name .. syllables[1 + roll(#syllables)] end
        taken[name] = true
        local padded = "^^^" .. name .. "$"
        for i = 4, #padded do
            local context = padded:sub(i - 3, i - 1)
            chain[context] = chain[context] or Followers.new()
            chain[context]:add(padded:sub(i, i))
        end
    end

    local names = {}
    while #names < 1500 do
        local name, context = "", "^^^"
        while #name <= 14 do
            local letter = chain[context]:pick()
            if letter == "$" then break end
            name = name .. letter
            context = context:sub(2) .. letter
        end
        if #name < 5 or #name > 14 or is_banned(name) or taken[name] then
            rejected = rejected + 1
        else
            taken[name] = true
            names[#names + 1] = name:sub(1, 1):upper() .. name:sub(2)
        end
    end
    table.sort(names)
    local text = table.concat(names, ",")
    for i = 1, #text do checksum = (checksum * 31 + text:byte(i)) % 1000000007 end
end
print(checksum .. " " .. rejected)
