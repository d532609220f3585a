-- Fills orders at a workshop by crafting each missing ingredient from its recipe, and keeps the leftovers in stock.
local seed = 1
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local recipes = {}

local Workshop = {}
Workshop.__index = Workshop

function Workshop.new()
    return setmetatable({ stock = {}, gathered = {}, seconds = 0 }, Workshop)
end

function Workshop:take(item, count)
    local have = self.stock[item] or 0
    if have >= count then
        self.stock[item] = have - count
        return
    end
    local missing = count - have
    local recipe = recipes[item]
    if not recipe then
        self.gathered[item] = (self.gathered[item] or 0) + missing
        self.stock[item] = 5
        return
    end
    local batches = math.ceil(missing / recipe.makes)
    for _, need in ipairs(recipe.needs) do self:take(need.item, need.count * batches) end
    self.seconds = self.seconds + recipe.seconds * batches
    self.stock[item] = batches * recipe.makes - missing
end

local materials = { "oak", "iron", "copper", "glass", "steel", "silver", "gold", "mithril" }
local forms = { "rod", "plate", "gear", "wire", "ring", "frame", "spring", "lens", "bolt", "chain" }
local items = {}
for tier, material in ipairs(materials) do
    local known = #items
    for _, form in ipairs(forms) do
        local item = material .. " " .. form
        items[#items + 1] = item
        if tier > 1 then
            local recipe = { makes = 1 + roll(4), seconds = 1 + roll(30), needs = {} }
            for i = 1, 2 + roll(3) do
                recipe.needs[i] = { item = items[known - roll(math.min(known, 20))], count = 1 + roll(3) }
            end
            recipes[item] = recipe
        end
    end
end

local checksum = 0
for _ = 1, 8000 do
    local shop = Workshop.new()
    for _ = 1, 50 do shop:take(items[1 + roll(#items)], 1 + roll(5)) end
    local worth = shop.seconds
    for item, count in pairs(shop.gathered) do worth = worth + #item * count end
    for _, count in pairs(shop.stock) do worth = worth + count end
    checksum = (checksum * 31 + worth) % 1000000007
end
print(checksum)
