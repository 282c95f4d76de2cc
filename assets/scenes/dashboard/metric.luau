-- Shows whatever number is written to `data.value`. The parts of a metric are the objects `ID-number`, `ID-line`, `ID-area`,
-- `ID-gauge` and `ID-bar`; each may be missing. `data.max` is the value that fills a part, and `data.size` is that part's size.

local GAUGE_START, GAUGE_SWEEP = -120, 240

local metric = {}

local function with_commas(value: number): string
	local digits = string.format("%d", math.round(value))
	return (digits:reverse():gsub("(%d%d%d)", "%1,"):gsub(",(%-?)$", "%1"):reverse())
end

local function share_of(self: Object, value: number): number
	return math.clamp(value / self.data.max, 0, 1)
end

local function draw_chart(self: Object, line: Object, area: Object)
	local history: { number }, width: number, height: number = self.data.history, self.data.size[1], self.data.size[2]
	local points: { Point } = {}
	for index, value in history do
		points[index] = { width * (index - 1) / (#history - 1), height * (1 - share_of(self, value)) }
	end
	line.shape = { line = points }
	table.insert(points, { width, height })
	table.insert(points, { 0, height })
	area.shape = { polygon = points }
end

local function show(self: Object, value: number)
	local function part(name: string): Object?
		return world.get(`{self.id}-{name}`)
	end
	local number, line, area, gauge, bar = part("number"), part("line"), part("area"), part("gauge"), part("bar")
	if number then
		number.text = { with_commas(value), { text = self.data.unit, size = number.size * 0.55, weight = 400, color = "#8d99b8" } }
	end
	if line and area then
		draw_chart(self, line, area)
	end
	if gauge then
		gauge.tween = { to = { to = GAUGE_START + GAUGE_SWEEP * share_of(self, value) }, duration = 0.3, ease = "out" }
	end
	if bar then
		bar.tween = { to = { width = self.data.size[1] * share_of(self, value) }, duration = 0.3, ease = "out" }
	end
end

function metric.on_spawn(self: Object)
	show(self, self.data.history[#self.data.history])
end

function metric.update(self: Object)
	local value = tonumber(self.data.value)
	if value then
		self.data.value = nil
		table.remove(self.data.history, 1)
		table.insert(self.data.history, value)
		show(self, value)
	end
end

return metric
