<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-neuroblocks-project">
    <comment>Neuroblocks project</comment>
    <glob pattern="*.nbproj"/>
  </mime-type>
  <mime-type type="application/x-neuroblocks-model">
    <comment>Neuroblocks model</comment>
    <glob pattern="*.nbmodel"/>
  </mime-type>
  <mime-type type="application/x-neuroblocks-lesson">
    <comment>Neuroblocks lesson</comment>
    <glob pattern="*.nblesson"/>
  </mime-type>
</mime-info>
