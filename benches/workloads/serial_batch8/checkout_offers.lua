-- Prices shopping carts at a till, where each cart gets the best three of the shop's special offers.
local seed = 2024
local function below(n)
  seed = seed * 48271 % 2147483647
  return seed % n
end

local function find_line(cart, product)
  for _, line in ipairs(cart) do
    if line.product == product then return line end
  end
end

local MultiBuy = {}
MultiBuy.__index = MultiBuy
function MultiBuy:saving(cart)
  local line = find_line(cart, self.product)
  return line and math.floor(line.count / self.group) * line.price or 0
end

local AisleSale = {}
AisleSale.__index = AisleSale
function AisleSale:saving(cart)
  local spent = 0
  for _, line in ipairs(cart) do
    if line.aisle == self.aisle then spent = spent + line.price * line.count end
  end
  return math.floor(spent * self.percent / 100)
end

local CheapestFree = {}
CheapestFree.__index = CheapestFree
function CheapestFree:saving(cart)
  local prices = {}
  for _, line in ipairs(cart) do
    if line.aisle == self.aisle then prices[#prices + 1] = line.price end
  end
  if #prices < 3 then return 0 end
  local cheapest = prices[1]
  for i = 2, #prices do cheapest = math.min(cheapest, prices[i]) end
  return cheapest
end

local prices, offers = {}, {}
for product = 0, 119 do prices[product] = 50 + below(900) end
for i = 1, 24 do
  local kind = below(3)
  if kind == 0 then
    offers[i] = setmetatable({ product = below(120), group = 2 + below(3) }, MultiBuy)
  elseif kind == 1 then
    offers[i] = setmetatable({ aisle = below(12), percent = 5 + below(20) }, AisleSale)
  else
    offers[i] = setmetatable({ aisle = below(12) }, CheapestFree)
  end
end

local function greater(a, b) return a > b end

local takings, saved = 0, 0
for _ = 1, 100000 do
  local cart = {}
  for _ = 1, 1 + below(24) do
    local product = below(120)
    local count = 1 + below(3)
    local line = find_line(cart, product)
    if line then
      line.count = line.count + count
    else
      cart[#cart + 1] = { product = product, aisle = math.floor(product / 10), price = prices[product], count = count }
    end
    takings = takings + prices[product] * count
  end
  local savings = {}
  for _, offer in ipairs(offers) do
    local saving = offer:saving(cart)
    if saving > 0 then savings[#savings + 1] = saving end
  end
  table.sort(savings, greater)
  for i = 1, math.min(3, #savings) do saved = saved + savings[i] end
end
print(string.format("%d %d", takings - saved, saved))
