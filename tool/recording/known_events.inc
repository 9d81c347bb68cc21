// The event types of JDK 17, JDK 25 and Tenure, with the columns that `tenure query --columns` shows
// in their recordings. A column is an integer unless it is marked. An indented line continues a type.
R"(
jdk.ActiveRecording startTime id name:text destination:text disk maxAge flushInterval maxSize
  recordingStart recordingDuration duration eventThread:text stackTrace:text
jdk.ActiveSetting startTime id name:text value:text duration eventThread:text stackTrace:text
jdk.AllocationRequiringGC startTime eventThread:text stackTrace:text gcId size
jdk.BiasedLockClassRevocation startTime duration eventThread:text stackTrace:text revokedClass:text
  disableBiasing safepointId
jdk.BiasedLockRevocation startTime duration eventThread:text stackTrace:text lockClass:text
  safepointId previousOwner:text
jdk.BiasedLockSelfRevocation startTime duration eventThread:text stackTrace:text lockClass:text
jdk.BooleanFlag startTime name:text value origin:text
jdk.BooleanFlagChanged startTime name:text oldValue newValue origin:text
jdk.CPUInformation startTime cpu:text description:text sockets cores hwThreads
jdk.CPULoad startTime jvmUser:real jvmSystem:real machineTotal:real
jdk.CPUTimeSample startTime stackTrace:text eventThread:text failed samplingPeriod biased
jdk.CPUTimeSamplesLost startTime lostSamples eventThread:text
jdk.CPUTimeStampCounter startTime fastTimeEnabled fastTimeAutoEnabled osFrequency fastTimeFrequency
jdk.ClassDefine startTime eventThread:text stackTrace:text definedClass:text
  definingClassLoader:text
jdk.ClassLoad startTime duration eventThread:text stackTrace:text loadedClass:text
  definingClassLoader:text initiatingClassLoader:text
jdk.ClassLoaderStatistics startTime classLoader:text parentClassLoader:text classLoaderData
  classCount chunkSize blockSize hiddenClassCount hiddenChunkSize hiddenBlockSize
jdk.ClassLoadingStatistics startTime loadedClassCount unloadedClassCount
jdk.ClassRedefinition startTime redefinedClass:text classModificationCount redefinitionId
jdk.ClassUnload startTime eventThread:text unloadedClass:text definingClassLoader:text
jdk.CodeCacheConfiguration startTime initialSize reservedSize nonNMethodSize profiledSize
  nonProfiledSize expansionSize minBlockLength startAddress reservedTopAddress
jdk.CodeCacheFull startTime eventThread:text codeBlobType:text startAddress commitedTopAddress
  reservedTopAddress entryCount methodCount adaptorCount unallocatedCapacity fullCount
  codeCacheMaxCapacity
jdk.CodeCacheStatistics startTime codeBlobType:text startAddress reservedTopAddress entryCount
  methodCount adaptorCount unallocatedCapacity fullCount
jdk.CodeSweeperConfiguration startTime sweeperEnabled flushingEnabled sweepThreshold
jdk.CodeSweeperStatistics startTime sweepCount methodReclaimedCount totalSweepTime peakFractionTime
  peakSweepTime
jdk.Compilation startTime duration eventThread:text compileId compiler:text method:text compileLevel
  succeded isOsr codeSize inlinedBytes arenaBytes
jdk.CompilationFailure startTime eventThread:text failureMessage:text compileId
jdk.CompilerConfiguration startTime threadCount tieredCompilation dynamicCompilerThreadCount
jdk.CompilerInlining startTime eventThread:text compileId caller:text callee.type:text
  callee.name:text callee.descriptor:text succeeded message:text bci
jdk.CompilerPhase startTime duration eventThread:text phase:text compileId phaseLevel
jdk.CompilerQueueUtilization startTime compiler:text addedRate removedRate queueSize peakQueueSize
  addedCount removedCount totalAddedCount totalRemovedCount compilerThreadCount
jdk.CompilerStatistics startTime compileCount bailoutCount invalidatedCount osrCompileCount
  standardCompileCount osrBytesCompiled standardBytesCompiled nmethodsSize nmethodCodeSize
  peakTimeSpent totalTimeSpent
jdk.ConcurrentModeFailure startTime gcId
jdk.ContainerCPUThrottling startTime cpuElapsedSlices cpuThrottledSlices cpuThrottledTime duration
  eventThread:text stackTrace:text
jdk.ContainerCPUUsage startTime cpuTime cpuUserTime cpuSystemTime duration eventThread:text
  stackTrace:text
jdk.ContainerConfiguration startTime containerType:text cpuSlicePeriod cpuQuota cpuShares
  effectiveCpuCount memorySoftLimit memoryLimit swapMemoryLimit hostTotalMemory hostTotalSwapMemory
  duration eventThread:text stackTrace:text
jdk.ContainerIOUsage startTime serviceRequests dataTransferred duration eventThread:text
  stackTrace:text
jdk.ContainerMemoryUsage startTime memoryFailCount memoryUsage swapMemoryUsage duration
  eventThread:text stackTrace:text
jdk.ContinuationFreeze startTime duration eventThread:text stackTrace:text carrierThread:text
  continuationClass:text interpretedFrames size
jdk.ContinuationFreezeFast startTime eventThread:text id size allocate
jdk.ContinuationFreezeSlow startTime eventThread:text id
jdk.ContinuationThaw startTime duration eventThread:text stackTrace:text carrierThread:text
  continuationClass:text interpretedFrames size
jdk.ContinuationThawFast startTime eventThread:text id full size
jdk.ContinuationThawSlow startTime eventThread:text id
jdk.DataLoss startTime amount total
jdk.Deoptimization startTime eventThread:text stackTrace:text compileId compiler:text method:text
  lineNumber bci instruction:text reason:text action:text
jdk.DeprecatedInvocation startTime stackTrace:text method:text invocationTime forRemoval
jdk.Deserialization startTime eventThread:text stackTrace:text filterConfigured filterStatus:text
  type:text arrayLength objectReferences depth bytesRead exceptionType:text exceptionMessage:text
  duration
jdk.DirectBufferStatistics startTime maxCapacity count totalCapacity memoryUsed duration
  eventThread:text stackTrace:text
jdk.DoubleFlag startTime name:text value:real origin:text
jdk.DoubleFlagChanged startTime name:text oldValue:real newValue:real origin:text
jdk.DumpReason startTime reason:text recordingId
jdk.EvacuationFailed startTime gcId evacuationFailed.objectCount evacuationFailed.firstSize
  evacuationFailed.smallestSize evacuationFailed.totalSize
jdk.EvacuationInformation startTime gcId cSetRegions cSetUsedBefore cSetUsedAfter allocationRegions
  allocationRegionsUsedBefore allocationRegionsUsedAfter bytesCopied regionsFreed
jdk.ExceptionStatistics startTime throwables duration eventThread:text stackTrace:text
jdk.ExecuteVMOperation startTime duration eventThread:text operation:text safepoint blocking
  caller:text safepointId
jdk.ExecutionSample startTime sampledThread:text stackTrace:text state:text
jdk.FileForce startTime duration eventThread:text stackTrace:text path:text metaData
jdk.FileRead startTime duration eventThread:text stackTrace:text path:text bytesRead endOfFile
jdk.FileWrite startTime duration eventThread:text stackTrace:text path:text bytesWritten
jdk.FinalizerStatistics startTime finalizableClass:text codeSource:text objects totalFinalizersRun
jdk.Flush startTime duration flushId elements size
jdk.G1AdaptiveIHOP startTime gcId threshold thresholdPercentage:real ihopTargetOccupancy
  currentOccupancy additionalBufferSize predictedAllocationRate:real predictedMarkingDuration
  predictionActive
jdk.G1BasicIHOP startTime gcId threshold thresholdPercentage:real targetOccupancy currentOccupancy
  recentMutatorAllocationSize recentMutatorDuration recentAllocationRate:real lastMarkingDuration
jdk.G1EvacuationOldStatistics startTime statistics.gcId statistics.allocated statistics.wasted
  statistics.used statistics.undoWaste statistics.regionEndWaste statistics.regionsRefilled
  statistics.numPlabsFilled statistics.directAllocated statistics.numDirectAllocated
  statistics.failureUsed statistics.failureWaste
jdk.G1EvacuationYoungStatistics startTime statistics.gcId statistics.allocated statistics.wasted
  statistics.used statistics.undoWaste statistics.regionEndWaste statistics.regionsRefilled
  statistics.numPlabsFilled statistics.directAllocated statistics.numDirectAllocated
  statistics.failureUsed statistics.failureWaste
jdk.G1GarbageCollection startTime duration gcId type:text
jdk.G1HeapRegionInformation startTime index type:text start used
jdk.G1HeapRegionTypeChange startTime index from:text to:text start used
jdk.G1HeapSummary startTime gcId when:text edenUsedSize edenTotalSize survivorUsedSize
  oldGenUsedSize numberOfRegions
jdk.G1MMU startTime gcId timeSlice gcTime pauseTarget
jdk.GCCPUTime startTime gcId userTime systemTime realTime
jdk.GCConfiguration startTime youngCollector:text oldCollector:text parallelGCThreads
  concurrentGCThreads usesDynamicGCThreads isExplicitGCConcurrent isExplicitGCDisabled pauseTarget
  gcTimeRatio
jdk.GCHeapConfiguration startTime minSize maxSize initialSize usesCompressedOops
  compressedOopsMode:text objectAlignment heapAddressBits
jdk.GCHeapMemoryPoolUsage startTime name:text used committed max
jdk.GCHeapMemoryUsage startTime used committed max
jdk.GCHeapSummary startTime gcId when:text heapSpace.start heapSpace.committedEnd
  heapSpace.committedSize heapSpace.reservedEnd heapSpace.reservedSize heapUsed
jdk.GCLocker startTime duration eventThread:text stackTrace:text lockCount stallCount
jdk.GCPhaseConcurrent startTime duration eventThread:text gcId name:text
jdk.GCPhaseConcurrentLevel1 startTime duration eventThread:text gcId name:text
jdk.GCPhaseConcurrentLevel2 startTime duration eventThread:text gcId name:text
jdk.GCPhaseParallel startTime duration eventThread:text gcId gcWorkerId name:text
jdk.GCPhasePause startTime duration eventThread:text gcId name:text
jdk.GCPhasePauseLevel1 startTime duration eventThread:text gcId name:text
jdk.GCPhasePauseLevel2 startTime duration eventThread:text gcId name:text
jdk.GCPhasePauseLevel3 startTime duration eventThread:text gcId name:text
jdk.GCPhasePauseLevel4 startTime duration eventThread:text gcId name:text
jdk.GCReferenceStatistics startTime gcId type:text count
jdk.GCSurvivorConfiguration startTime maxTenuringThreshold initialTenuringThreshold
jdk.GCTLABConfiguration startTime usesTLABs minTLABSize tlabRefillWasteLimit
jdk.GarbageCollection startTime duration eventThread:text gcId name:text cause:text sumOfPauses
  longestPause
jdk.HeapDump startTime duration eventThread:text stackTrace:text destination:text size gcBeforeDump
  onOutOfMemoryError overwrite compression
jdk.InitialEnvironmentVariable startTime key:text value:text
jdk.InitialSecurityProperty startTime key:text value:text duration eventThread:text stackTrace:text
jdk.InitialSystemProperty startTime key:text value:text
jdk.IntFlag startTime name:text value origin:text
jdk.IntFlagChanged startTime name:text oldValue newValue origin:text
jdk.JITRestart startTime eventThread:text freedMemory codeCacheMaxCapacity
jdk.JVMInformation startTime jvmName:text jvmVersion:text jvmArguments:text jvmFlags:text
  javaArguments:text jvmStartTime pid
jdk.JavaAgent startTime name:text options:text dynamic initializationTime initializationDuration
jdk.JavaErrorThrow startTime eventThread:text stackTrace:text message:text thrownClass:text duration
jdk.JavaExceptionThrow startTime eventThread:text stackTrace:text message:text thrownClass:text
  duration
jdk.JavaMonitorDeflate startTime duration monitorClass:text address
jdk.JavaMonitorEnter startTime duration eventThread:text stackTrace:text monitorClass:text
  previousOwner:text address
jdk.JavaMonitorInflate startTime duration eventThread:text stackTrace:text monitorClass:text address
  cause:text
jdk.JavaMonitorNotify startTime duration eventThread:text stackTrace:text monitorClass:text
  notifiedCount address
jdk.JavaMonitorStatistics startTime count
jdk.JavaMonitorWait startTime duration eventThread:text stackTrace:text monitorClass:text
  notifier:text timeout timedOut address
jdk.JavaThreadStatistics startTime activeCount daemonCount accumulatedCount peakCount
jdk.LoaderConstraintsTableStatistics startTime bucketCount entryCount totalFootprint
  bucketCountMaximum bucketCountAverage:real bucketCountVariance:real
  bucketCountStandardDeviation:real insertionRate:real removalRate:real
jdk.LongFlag startTime name:text value origin:text
jdk.LongFlagChanged startTime name:text oldValue newValue origin:text
jdk.MetaspaceAllocationFailure startTime stackTrace:text classLoader:text hiddenClassLoader size
  metadataType:text metaspaceObjectType:text
jdk.MetaspaceChunkFreeListSummary startTime gcId when:text metadataType:text specializedChunks
  specializedChunksTotalSize smallChunks smallChunksTotalSize mediumChunks mediumChunksTotalSize
  humongousChunks humongousChunksTotalSize
jdk.MetaspaceGCThreshold startTime oldValue newValue updater:text
jdk.MetaspaceOOM startTime stackTrace:text classLoader:text hiddenClassLoader size metadataType:text
  metaspaceObjectType:text
jdk.MetaspaceSummary startTime gcId when:text gcThreshold metaspace.committed metaspace.used
  metaspace.reserved dataSpace.committed dataSpace.used dataSpace.reserved classSpace.committed
  classSpace.used classSpace.reserved
jdk.MethodTiming startTime method:text invocations minimum average maximum
jdk.MethodTrace startTime duration eventThread:text stackTrace:text method:text
jdk.ModuleExport startTime exportedPackage:text targetModule:text
jdk.ModuleRequire startTime source:text requiredModule:text
jdk.NativeAgent startTime name:text options:text dynamic initializationTime initializationDuration
  path:text
jdk.NativeLibrary startTime name:text baseAddress topAddress
jdk.NativeLibraryLoad startTime duration eventThread:text stackTrace:text name:text success
  errorMessage:text fpuCorrectionAttempt fpuCorrectionSuccess
jdk.NativeLibraryUnload startTime duration eventThread:text stackTrace:text name:text success
  errorMessage:text
jdk.NativeMemoryUsage startTime type:text reserved committed
jdk.NativeMemoryUsageTotal startTime reserved committed
jdk.NativeMethodSample startTime sampledThread:text stackTrace:text state:text
jdk.NetworkUtilization startTime networkInterface:text readRate writeRate
jdk.OSInformation startTime osVersion:text
jdk.ObjectAllocationInNewTLAB startTime eventThread:text stackTrace:text objectClass:text
  allocationSize tlabSize weight
jdk.ObjectAllocationOutsideTLAB startTime eventThread:text stackTrace:text objectClass:text
  allocationSize weight
jdk.ObjectAllocationSample startTime eventThread:text stackTrace:text objectClass:text weight
jdk.ObjectCount startTime gcId objectClass:text count totalSize
jdk.ObjectCountAfterGC startTime gcId objectClass:text count totalSize
jdk.OldGarbageCollection startTime duration gcId
jdk.OldObjectSample startTime duration eventThread:text stackTrace:text allocationTime objectSize
  objectAge lastKnownHeapUsage object:text arrayElements root:text
jdk.PSHeapSummary startTime gcId when:text oldSpace.start oldSpace.committedEnd
  oldSpace.committedSize oldSpace.reservedEnd oldSpace.reservedSize oldObjectSpace.start
  oldObjectSpace.end oldObjectSpace.used oldObjectSpace.size youngSpace.start
  youngSpace.committedEnd youngSpace.committedSize youngSpace.reservedEnd youngSpace.reservedSize
  edenSpace.start edenSpace.end edenSpace.used edenSpace.size fromSpace.start fromSpace.end
  fromSpace.used fromSpace.size toSpace.start toSpace.end toSpace.used toSpace.size
jdk.ParallelOldGarbageCollection startTime duration gcId densePrefix
jdk.PhysicalMemory startTime totalSize usedSize
jdk.PlaceholderTableStatistics startTime bucketCount entryCount totalFootprint bucketCountMaximum
  bucketCountAverage:real bucketCountVariance:real bucketCountStandardDeviation:real
  insertionRate:real removalRate:real
jdk.ProcessStart startTime eventThread:text stackTrace:text pid directory:text command:text duration
jdk.PromoteObjectInNewPLAB startTime eventThread:text gcId objectClass:text objectSize tenuringAge
  tenured plabSize
jdk.PromoteObjectOutsidePLAB startTime eventThread:text gcId objectClass:text objectSize tenuringAge
  tenured
jdk.PromotionFailed startTime gcId promotionFailed.objectCount promotionFailed.firstSize
  promotionFailed.smallestSize promotionFailed.totalSize thread:text
jdk.ProtectionDomainCacheTableStatistics startTime bucketCount entryCount totalFootprint
  bucketCountMaximum bucketCountAverage:real bucketCountVariance:real
  bucketCountStandardDeviation:real insertionRate:real removalRate:real
jdk.RedefineClasses startTime duration eventThread:text stackTrace:text classCount redefinitionId
jdk.ReservedStackActivation startTime eventThread:text stackTrace:text method:text
jdk.ResidentSetSize startTime size peak
jdk.RetransformClasses startTime duration eventThread:text stackTrace:text classCount redefinitionId
jdk.SafepointBegin startTime duration eventThread:text safepointId totalThreadCount
  jniCriticalThreadCount
jdk.SafepointCleanup startTime duration eventThread:text safepointId
jdk.SafepointCleanupTask startTime duration eventThread:text safepointId name:text
jdk.SafepointEnd startTime duration eventThread:text safepointId
jdk.SafepointLatency startTime duration eventThread:text stackTrace:text threadState:text
jdk.SafepointStateSynchronization startTime duration eventThread:text safepointId initialThreadCount
  runningThreadCount iterations
jdk.SecurityPropertyModification startTime eventThread:text stackTrace:text key:text value:text
  duration
jdk.SecurityProviderService startTime eventThread:text stackTrace:text type:text algorithm:text
  provider:text duration
jdk.SerializationMisdeclaration startTime misdeclaredClass:text message:text
jdk.ShenandoahEvacuationInformation startTime gcId cSetRegions cSetUsedBefore cSetUsedAfter
  collectedOld collectedPromoted collectedYoung regionsPromotedHumongous regionsPromotedRegular
  regularPromotedGarbage regularPromotedFree freeRegions regionsImmediate immediateBytes
jdk.ShenandoahHeapRegionInformation startTime index state:text start used
jdk.ShenandoahHeapRegionStateChange startTime index from:text to:text start used
jdk.Shutdown startTime eventThread:text stackTrace:text reason:text
jdk.SocketRead startTime duration eventThread:text stackTrace:text host:text address:text port
  timeout bytesRead endOfStream
jdk.SocketWrite startTime duration eventThread:text stackTrace:text host:text address:text port
  bytesWritten
jdk.StringFlag startTime name:text value:text origin:text
jdk.StringFlagChanged startTime name:text oldValue:text newValue:text origin:text
jdk.StringTableStatistics startTime bucketCount entryCount totalFootprint bucketCountMaximum
  bucketCountAverage:real bucketCountVariance:real bucketCountStandardDeviation:real
  insertionRate:real removalRate:real
jdk.SwapSpace startTime totalSize freeSize
jdk.SweepCodeCache startTime duration eventThread:text sweepId sweptCount flushedCount
  zombifiedCount
jdk.SymbolTableStatistics startTime bucketCount entryCount totalFootprint bucketCountMaximum
  bucketCountAverage:real bucketCountVariance:real bucketCountStandardDeviation:real
  insertionRate:real removalRate:real
jdk.SyncOnValueBasedClass startTime eventThread:text stackTrace:text valueBasedClass:text
jdk.SystemGC startTime duration eventThread:text stackTrace:text invokedConcurrent
jdk.SystemProcess startTime pid:text commandLine:text
jdk.TLSHandshake startTime eventThread:text stackTrace:text peerHost:text peerPort
  protocolVersion:text cipherSuite:text certificateId duration
jdk.TenuringDistribution startTime gcId age size
jdk.ThreadAllocationStatistics startTime allocated thread:text
jdk.ThreadCPULoad startTime eventThread:text user:real system:real
jdk.ThreadContextSwitchRate startTime switchRate:real
jdk.ThreadDump startTime result:text
jdk.ThreadEnd startTime eventThread:text thread:text
jdk.ThreadPark startTime duration eventThread:text stackTrace:text parkedClass:text timeout until
  address
jdk.ThreadSleep startTime duration eventThread:text stackTrace:text time
jdk.ThreadStart startTime eventThread:text stackTrace:text thread:text parentThread:text
jdk.UnsignedIntFlag startTime name:text value origin:text
jdk.UnsignedIntFlagChanged startTime name:text oldValue newValue origin:text
jdk.UnsignedLongFlag startTime name:text value origin:text
jdk.UnsignedLongFlagChanged startTime name:text oldValue newValue origin:text
jdk.VirtualThreadEnd startTime eventThread:text javaThreadId
jdk.VirtualThreadPinned startTime duration eventThread:text stackTrace:text blockingOperation:text
  pinnedReason:text carrierThread:text
jdk.VirtualThreadStart startTime eventThread:text stackTrace:text javaThreadId
jdk.VirtualThreadSubmitFailed startTime eventThread:text stackTrace:text javaThreadId
  exceptionMessage:text
jdk.VirtualizationInformation startTime name:text
jdk.X509Certificate startTime eventThread:text stackTrace:text algorithm:text serialNumber:text
  subject:text issuer:text keyType:text keyLength certificateId validFrom validUntil duration
jdk.X509Validation startTime eventThread:text stackTrace:text certificateId certificatePosition
  validationCounter duration
jdk.YoungGarbageCollection startTime duration gcId tenuringThreshold
jdk.YoungGenerationConfiguration startTime minSize maxSize newRatio
jdk.ZAllocationStall startTime duration eventThread:text stackTrace:text type:text size
jdk.ZOldGarbageCollection startTime duration eventThread:text gcId
jdk.ZPageAllocation startTime duration eventThread:text stackTrace:text type:text size harvested
  committed harvestedRanges multiPartition successful nonBlocking flushed segments
jdk.ZRelocationSet startTime duration eventThread:text total empty relocate
jdk.ZRelocationSetGroup startTime duration eventThread:text type:text candidatePages total empty
  selectedPages relocate pages
jdk.ZStatisticsCounter startTime duration eventThread:text id:text increment value
jdk.ZStatisticsSampler startTime duration eventThread:text id:text value
jdk.ZThreadPhase startTime duration eventThread:text gcId name:text
jdk.ZUncommit startTime duration eventThread:text uncommitted
jdk.ZUnmap startTime duration eventThread:text unmapped
jdk.ZYoungGarbageCollection startTime duration eventThread:text gcId tenuringThreshold
tenure.AreaStatistics startTime gcId refills wasted outsideAllocations outsideSize
tenure.Configuration startTime collector:text automatic cpus areaMinSize areaPreferredSize
  areaWasteLimit areaAdaptive
tenure.DataLoss startTime events
tenure.Delay startTime duration eventThread:text cause:text stalled
tenure.HoldingPath startTime duration gcId objectClass:text count totalSize path:text
tenure.NumaRelocation startTime gcId sourceNode targetNode workerNode size
tenure.OutOfMemory startTime eventThread:text size heapUsed heapSize
)"
