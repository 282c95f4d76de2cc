<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.8" tiledversion="1.8.2" name="tiles" tilewidth="16" tileheight="16" tilecount="40" columns="8">
 <image source="tiles.png" width="128" height="80"/>
 <tile id="14" type="hazard">
  <objectgroup draworder="index" id="2">
   <object id="1" x="1" y="10" width="14" height="6"/>
  </objectgroup>
 </tile>
 <tile id="23">
  <animation>
   <frame tileid="23" duration="180"/>
   <frame tileid="24" duration="180"/>
   <frame tileid="25" duration="180"/>
   <frame tileid="26" duration="180"/>
  </animation>
 </tile>
 <tile id="27" type="coin">
  <animation>
   <frame tileid="27" duration="120"/>
   <frame tileid="28" duration="120"/>
   <frame tileid="29" duration="120"/>
   <frame tileid="30" duration="120"/>
  </animation>
 </tile>
 <tile id="31" type="slime">
  <animation>
   <frame tileid="31" duration="260"/>
   <frame tileid="32" duration="260"/>
  </animation>
 </tile>
 <tile id="33" type="goal">
  <animation>
   <frame tileid="33" duration="220"/>
   <frame tileid="34" duration="220"/>
  </animation>
 </tile>
</tileset>
