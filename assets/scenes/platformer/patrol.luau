--!strict
-- Goes to and fro, as the object's properties in the map say: `range` to each side, or by `dx` and `dy` in `seconds`.

local WALKING_SPEED = 24

local patrol = {}

function patrol.on_spawn(self: Object)
	local range: number, dx: number, dy: number = self.data.range or 0, self.data.dx or 0, self.data.dy or 0
	local points = { { self.x - range, self.y }, { self.x + range + dx, self.y + dy } }
	local speed = if range > 0 then WALKING_SPEED else math.sqrt(dx * dx + dy * dy) / self.data.seconds
	self.motion = { kind = "path", points = points, speed = speed, ["repeat"] = "pingpong" }
end

return patrol
