-- An agent that catches an illness from the agents near it, and recovers.
local RADIUS, CHANCE, ILL_TICKS = 12, 0.05, 90

local agent = {}

function agent.update(self)
	local ill, ill_nearby = self.data.ill, 0
	for _, other in world.near(self.x, self.y, RADIUS) do
		if other.data.ill > 0 then
			ill_nearby += 1
		end
	end
	if ill > 0 then
		self.data.ill = ill - 1
	elseif ill_nearby > 0 and world.random() < CHANCE * ill_nearby then
		self.data.ill = ILL_TICKS
	end
end

return agent
